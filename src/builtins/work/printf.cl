// The device's half of printf: appends one record to the launch's buffer. `lower_printf` makes the calls.
#include "abi/printf.h"
#include "builtins/work/work.h"

/// Gives the text's size with its NUL, and copies it unless `to` is null.
static uint put_text(global char* to, const char* text) {
  uint size = 0;
  do {
    if (to) to[size] = text ? text[size] : 0;
  } while (text && text[size++] != 0);
  return text ? size : 1;
}

static bool is_modifier(char c) {
  return (c >= '0' && c <= '9') || c == '-' || c == '+' || c == ' ' || c == '#' || c == '.' || c == 'v' || c == 'h' ||
         c == 'l' || c == 'z' || c == 'j' || c == 't' || c == '*';
}

/// `put_text` for the format and for each pointer that it prints with `%s`.
static uint put_texts(global char* to, const char* format, const private ulong* arguments, const private ulong* end) {
  uint size = put_text(to, format);
  bool in_conversion = false;
  for (const char* c = format; c && *c != 0 && arguments < end; ++c) {
    if (*c == '%') {
      in_conversion = !in_conversion;
    } else if (in_conversion && (*c == '*' || !is_modifier(*c))) {
      const private struct WeftPrintArgument* argument = (const private void*)arguments;
      if (*c == 's' && argument->kind == WEFT_PRINT_POINTER) {
        size += put_text(to ? to + size : to, *(const char* const private*)(argument + 1));
      }
      arguments += argument->size / sizeof(ulong);
      in_conversion = *c == '*';
    }
  }
  return size;
}

__attribute__((noinline)) int __weft_append_record(global struct WeftPrintBuffer* buffer, const char* format,
                                                   const private ulong* arguments, uint argument_bytes) {
  const uint words = argument_bytes / sizeof(ulong);
  const uint text_bytes = put_texts(0, format, arguments, arguments + words);
  const uint size = (sizeof(struct WeftPrintRecord) + argument_bytes + text_bytes + 7) & ~7u;
  const ulong start = __atomic_fetch_add(&buffer->used, size, __ATOMIC_RELAXED);
  global struct WeftPrintRecord* record = (global void*)((global char*)(buffer + 1) + start);
  if (start + size > buffer->capacity) {
    if (start < buffer->capacity) record->size = 0;
    return -1;
  }
  record->size = size;
  record->argument_bytes = argument_bytes;
  global ulong* body = (global ulong*)(record + 1);
  for (uint i = 0; i < words; ++i) body[i] = arguments[i];
  put_texts((global char*)(body + words), format, arguments, arguments + words);
  return 0;
}

int __weft_printf(const char* format, const private ulong* arguments, uint argument_bytes) {
  return __weft_append_record((global void*)__weft_query(WEFT_PRINTF_BUFFER, 0), format, arguments, argument_bytes);
}
