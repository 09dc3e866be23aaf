// Counter mode of a ten-round cipher with the structure of AES, whose tables are copied to local memory.
//! let BLOCKS 200192 16000000//256*256
//! global BLOCKS
//! local 256
//! in u32 1024 0 2**32
//! in u32 44 0 2**32
//! in u32 4*BLOCKS 0 2**32
//! out u32 4*BLOCKS
#define COLUMN(a, b, c, d) (T[(a) >> 24] ^ T[256 + (((b) >> 16) & 0xff)] ^ T[512 + (((c) >> 8) & 0xff)] ^ T[768 + ((d) & 0xff)])

__kernel void run(__global const uint *tables, __constant uint *round_keys, __global const uint4 *plain,
                  __global uint4 *cipher)
{
	__local uint T[1024];
	for (uint i = get_local_id(0); i < 1024; i += get_local_size(0))
		T[i] = tables[i];
	barrier(CLK_LOCAL_MEM_FENCE);

	size_t block = get_global_id(0);
	uint s0 = 0x01234567 ^ round_keys[0], s1 = 0x89abcdef ^ round_keys[1];
	uint s2 = (uint)(block >> 32) ^ round_keys[2], s3 = (uint)block ^ round_keys[3];
	for (int round = 1; round <= 10; round++) {
		uint t0 = COLUMN(s0, s1, s2, s3) ^ round_keys[4 * round];
		uint t1 = COLUMN(s1, s2, s3, s0) ^ round_keys[4 * round + 1];
		uint t2 = COLUMN(s2, s3, s0, s1) ^ round_keys[4 * round + 2];
		uint t3 = COLUMN(s3, s0, s1, s2) ^ round_keys[4 * round + 3];
		s0 = t0; s1 = t1; s2 = t2; s3 = t3;
	}
	cipher[block] = plain[block] ^ (uint4)(s0, s1, s2, s3);
}
