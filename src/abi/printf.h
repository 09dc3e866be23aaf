// The buffer that a launch prints into. Read as C++ by the compiler and the runtime, and as OpenCL C by the built-ins.
// It holds no address, so the host can read a copy of it.
#pragma once

/// Records follow it, each a multiple of 8 bytes long.
struct WeftPrintBuffer {
  unsigned long used;      // Bytes asked for. More than `capacity` once a record has been dropped.
  unsigned long capacity;  // Bytes for records, a multiple of 8.
};

/// One call. Its arguments follow it, then the format, then the text of each `%s`, each with a closing NUL.
struct WeftPrintRecord {
  unsigned size;  // With all that follows. 0 for the first record that did not fit.
  unsigned argument_bytes;
};

enum WeftPrintKind { WEFT_PRINT_INTEGER, WEFT_PRINT_FLOAT, WEFT_PRINT_POINTER, WEFT_PRINT_OTHER };

/// Its value follows it, padded to a multiple of 8 bytes.
struct WeftPrintArgument {
  unsigned short size;  // With the value and the padding.
  unsigned short kind;  // WeftPrintKind
  unsigned short element_bytes, elements;
};
