// What a kernel can ask about its launch. Read as C++ by the compiler and as OpenCL C by the built-ins.
#pragma once

enum WeftQuery {
  // These take a dimension. Past the launch's dimensions, ids and offsets are 0 and sizes are 1.
  WEFT_GLOBAL_ID,
  WEFT_LOCAL_ID,
  WEFT_GROUP_ID,
  WEFT_GLOBAL_OFFSET,
  WEFT_GLOBAL_SIZE,
  WEFT_LOCAL_SIZE,
  WEFT_ENQUEUED_LOCAL_SIZE,
  WEFT_NUM_GROUPS,
  // These ignore it.
  WEFT_WORK_DIM,
  WEFT_SUB_GROUP_WIDTH,  // A constant power of two up to 64. Sub-groups are runs of the local linear id.
  WEFT_SUB_GROUP_LANE,   // The local linear id modulo that width.
  WEFT_PROGRAM_GLOBALS,  // Address of the block of program-scope variables.
  WEFT_PRINTF_BUFFER,    // Address of the launch's printf buffer.
  WEFT_HAS_FMA,          // A constant: 1 where llvm.fma is one instruction.
  WEFT_IS_GPU,           // A constant.
};

enum WeftSpace { WEFT_PRIVATE, WEFT_GLOBAL, WEFT_CONSTANT, WEFT_LOCAL, WEFT_GENERIC };  // spir64's numbers.
