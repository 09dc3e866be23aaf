// A padded 3 x 3 convolution layer with bias and ReLU. One flat index is taken apart by division.
//! let C 19 96
//! let K 24 128
//! let S 57 225
//! global (K*S*S+127)//128*128
//! local 128
//! in f32 C*S*S -1 1
//! in f32 K*C*9 -1 1
//! in f32 K -1 1
//! out f32 K*S*S
//! i32 K*S*S
//! i32 C
//! i32 S
//! i32 S
//! i32 3
//! i32 1
//! tolerance 1e-5
__kernel void run(__global const float* input, __global const float* weights, __global const float* bias,
                  __global float* output, const int count, const int channels, const int height, const int width,
                  const int ksize, const int pad) {
  for (int index = get_global_id(0); index < count; index += get_global_size(0)) {
    const int ow = index % width;
    const int oh = (index / width) % height;
    const int oc = index / width / height;
    float sum = bias[oc];
    for (int c = 0; c < channels; ++c) {
      for (int kh = 0; kh < ksize; ++kh) {
        for (int kw = 0; kw < ksize; ++kw) {
          const int ih = oh - pad + kh;
          const int iw = ow - pad + kw;
          if (ih >= 0 && ih < height && iw >= 0 && iw < width) {
            sum += input[(c * height + ih) * width + iw] * weights[((oc * channels + c) * ksize + kh) * ksize + kw];
          }
        }
      }
    }
    output[index] = sum > 0 ? sum : 0;
  }
}
