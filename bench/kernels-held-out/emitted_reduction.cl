// What a tensor compiler emits for a fused product, sum and activation: fixed sizes, unrolled, one value a line.
//! let G 90 4000
//! global 13*8 G*4
//! local 8 4
//! in f32 G*8*372 -1 1
//! in f32 372*416 -1 1
//! in f32 416 -1 1
//! out f32 G*8*416
//! tolerance 1e-5
__kernel void run(const __global float* data1, const __global float* data2, const __global float* data3, __global float* data0) {
  int gidx0 = get_group_id(0); /* 13 */
  int gidx1 = get_group_id(1);
  int lidx0 = get_local_id(0); /* 8 */
  int lidx1 = get_local_id(1); /* 4 */
  int alu0 = ((gidx0<<5)+(lidx0<<2));
  int alu1 = ((gidx1*2976)+(lidx1*744));
  float4 acc0 = (float4)(0.0f,0.0f,0.0f,0.0f);
  float4 acc1 = (float4)(0.0f,0.0f,0.0f,0.0f);
  for (int ridx0 = 0; ridx0 < 93; ridx0++) {
    int alu2 = (alu1+(ridx0<<2));
    int alu3 = (alu0+(ridx0*1664));
    float4 val0 = *((__global float4*)(data1+alu2));
    float4 val1 = *((__global float4*)(data1+(alu2+372)));
    float4 val2 = *((__global float4*)(data2+alu3));
    float4 val3 = *((__global float4*)(data2+(alu3+416)));
    float4 val4 = *((__global float4*)(data2+(alu3+832)));
    float4 val5 = *((__global float4*)(data2+(alu3+1248)));
    acc0.x = (acc0.x+(val0.x*val2.x)+(val0.y*val3.x)+(val0.z*val4.x)+(val0.w*val5.x));
    acc0.y = (acc0.y+(val0.x*val2.y)+(val0.y*val3.y)+(val0.z*val4.y)+(val0.w*val5.y));
    acc0.z = (acc0.z+(val0.x*val2.z)+(val0.y*val3.z)+(val0.z*val4.z)+(val0.w*val5.z));
    acc0.w = (acc0.w+(val0.x*val2.w)+(val0.y*val3.w)+(val0.z*val4.w)+(val0.w*val5.w));
    acc1.x = (acc1.x+(val1.x*val2.x)+(val1.y*val3.x)+(val1.z*val4.x)+(val1.w*val5.x));
    acc1.y = (acc1.y+(val1.x*val2.y)+(val1.y*val3.y)+(val1.z*val4.y)+(val1.w*val5.y));
    acc1.z = (acc1.z+(val1.x*val2.z)+(val1.y*val3.z)+(val1.z*val4.z)+(val1.w*val5.z));
    acc1.w = (acc1.w+(val1.x*val2.w)+(val1.y*val3.w)+(val1.z*val4.w)+(val1.w*val5.w));
  }
  float4 val6 = *((__global float4*)(data3+alu0));
  int alu4 = (alu0+(gidx1*3328)+(lidx1*832));
  float4 alu5 = (acc0+val6);
  float4 alu6 = (acc1+val6);
  *((__global float4*)(data0+alu4)) = (alu5*(1/(1.0f+exp2((alu5*-1.4426950408889634f)))));
  *((__global float4*)(data0+(alu4+416))) = (alu6*(1/(1.0f+exp2((alu6*-1.4426950408889634f)))));
}
