// The ChaCha20 stream cipher: each work-item encrypts one 64-byte block.
//! let BLOCKS 150001 12000017
//! global (BLOCKS+63)//64*64
//! local 64
//! in u32 12 0 2**32
//! in u32 16*BLOCKS 0 2**32
//! out u32 16*BLOCKS
//! u32 BLOCKS
static void quarter_round(uint *x, int a, int b, int c, int d)
{
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 16u);
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 12u);
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 8u);
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 7u);
}

__kernel void run(__constant uint *key_and_nonce, __global const uint *in, __global uint *out, uint blocks)
{
    const uint gid = get_global_id(0);
    if (gid >= blocks)
        return;

    uint state[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    uint x[16];
    for (int i = 0; i < 12; i++)
        state[4 + i] = key_and_nonce[i];
    state[12] += gid;
    for (int i = 0; i < 16; i++)
        x[i] = state[i];

    for (int round = 0; round < 20; round += 2) {
        quarter_round(x, 0, 4, 8, 12);
        quarter_round(x, 1, 5, 9, 13);
        quarter_round(x, 2, 6, 10, 14);
        quarter_round(x, 3, 7, 11, 15);
        quarter_round(x, 0, 5, 10, 15);
        quarter_round(x, 1, 6, 11, 12);
        quarter_round(x, 2, 7, 8, 13);
        quarter_round(x, 3, 4, 9, 14);
    }
    for (int i = 0; i < 16; i++)
        out[gid * 16 + i] = in[gid * 16 + i] ^ (x[i] + state[i]);
}
