// Precompiled, and read before each file of the library.
#include <opencl-c.h>

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
