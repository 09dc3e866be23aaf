// MapReduce: each work-item looks for four words in its piece of a text, each work-group adds up its work-items'
// counts in local memory, and one of them adds that to the total.

#include <string>

#include "example.h"

const char* const source = R"(
kernel void count_words(global const char* text, int piece, char16 words, global int* totals) {
  local int counts[4];
  int id = get_local_id(0);
  if (id < 4) counts[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  int start = get_global_id(0) * piece;
  for (int i = start; i < start + piece; i++) {
    char16 same = vload4(0, text + i).s0123012301230123 == words;
    if (all(same.s0123)) atomic_inc(&counts[0]);
    if (all(same.s4567)) atomic_inc(&counts[1]);
    if (all(same.s89ab)) atomic_inc(&counts[2]);
    if (all(same.scdef)) atomic_inc(&counts[3]);
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  if (id < 4) atomic_add(&totals[id], counts[id]);
})";

int main() {
  constexpr size_t work_items = 4096, piece = 256;
  auto text = random_values<char>(work_items * piece + 3, 8);
  for (char& letter : text) letter = "aehinstw"[static_cast<size_t>(letter)];
  const std::string words = "thatwithwhenthis";
  cl_char16 packed;
  std::copy(words.begin(), words.end(), packed.s);
  const cl::Buffer totals = to_device(std::vector<int>(4));

  const cl::Program program(source, /*build=*/true);
  const double time = launch({program, "count_words"}, work_items, 64, to_device(text), cl_int{piece}, packed, totals);

  std::vector<int> expected(4);
  for (size_t i = 0; i < work_items * piece; ++i) {
    for (size_t word = 0; word < 4; ++word) expected[word] += words.compare(4 * word, 4, &text[i], 4) == 0 ? 1 : 0;
  }
  return report("count of four words in 1 MiB of text", from_device<int>(totals) == expected, time);
}
