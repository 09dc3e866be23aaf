// The part of WideMemory that loads a short stretch of memory whole, and picks each lane's record out of the registers.

#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/analysis/records.h"
#include "compiler/transform/widen/wide_memory.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// The most 32-bit words that a record can overlap, where its offset is a multiple of `scale`.
unsigned words_touched(unsigned record_bytes, unsigned scale) {
  return divideCeil(record_bytes + 4 - std::min(scale, 4U), 4);
}

}  // namespace

bool WideMemory::suits_window(const CpuTarget& target, unsigned lanes, uint64_t bytes, unsigned element_bytes,
                              unsigned count, unsigned scale) {
  if (target.vector_bytes < 32 || 4 * lanes < target.vector_bytes || element_bytes > 4) return false;
  // A gather costs about as much as picking a word out of this many registers.
  const uint64_t registers = (target.has_mask_registers ? 16 : 4) / (target.has_fast_gather && count == 1 ? 2 : 1);
  return words_touched(element_bytes * count, scale) * divideCeil(bytes, target.vector_bytes) <= registers;
}

Value* WideMemory::fits_page(Value* start, int64_t bytes) {
  Value* in_page = b_.CreateAnd(b_.CreatePtrToInt(start, b_.getInt64Ty()), page_bytes - 1);
  return b_.CreateICmpULE(in_page, b_.getInt64(page_bytes - bytes));
}

Values WideMemory::pick_records(Value* start, unsigned bytes, Value* offsets, unsigned scale, Type* element,
                                unsigned count) {
  const unsigned width = b_.target().vector_bytes, size = element_size(element);
  Values registers;
  for (unsigned first = 0; first < bytes; first += width) {
    const unsigned part = std::min(width, bytes - first);
    // Frozen, as some of the bytes may belong to no object.
    Value* loaded = b_.CreateFreeze(plain_load(FixedVectorType::get(b_.getInt8Ty(), part), at(start, first)));
    SmallVector<int> padded = createSequentialMask(0, part, 0);
    padded.resize(width, 0);
    registers.push_back(
        b_.CreateBitCast(b_.CreateShuffleVector(loaded, padded), FixedVectorType::get(b_.getInt32Ty(), width / 4)));
  }
  Type* type = offsets->getType();
  Value* first_word = b_.CreateLShr(offsets, 2);
  Value* skew = scale < 4 ? b_.CreateShl(b_.CreateAnd(offsets, 3), 3) : Constant::getNullValue(type);
  Values words;
  for (unsigned i = 0; i < words_touched(count * size, scale); ++i) {
    words.push_back(b_.pick(registers, b_.CreateAdd(first_word, ConstantInt::get(type, i))));
  }
  Values fields;
  for (unsigned byte = 0; byte < count * size; byte += size) {
    const unsigned i = byte / 4;
    Value* word = i + 1 < words.size() ? b_.CreateIntrinsic(type, Intrinsic::fshr, {words[i + 1], words[i], skew})
                                       : b_.CreateLShr(words[i], skew);
    Value* bits = b_.CreateTrunc(b_.CreateLShr(word, uint64_t{8} * (byte % 4)), type->getWithNewBitWidth(8 * size));
    fields.push_back(b_.CreateBitCast(bits, type->getWithNewType(element)));
  }
  return fields;
}

Values WideMemory::load_from_table(const LaneAddresses& addresses, Type* element, unsigned count, Value* mask) {
  const auto picked = [&] {
    Value* offsets = b_.CreateShl(b_.CreateFreeze(addresses.index), Log2_32(addresses.scale));
    return pick_records(addresses.base, addresses.table_bytes, offsets, addresses.scale, element, count);
  };
  if (owned_ || isDereferenceableAndAlignedPointer(addresses.base, Align(), APInt(64, addresses.table_bytes),
                                                   source_.getDataLayout())) {
    return picked();
  }
  return b_.branch(fits_page(addresses.base, addresses.table_bytes), picked,
                   [&] { return load_scattered(addresses, element, count, mask); });
}

Values WideMemory::load_drifting(const LaneAddresses& addresses, Type* element, unsigned count, Value* mask) {
  const unsigned run = b_.target().vector_bytes / 4, bytes = addresses.drift_bytes;
  const unsigned last_index = (bytes - count * element_size(element)) / addresses.scale;
  Value* index = b_.CreateFreeze(addresses.index);
  if (mask) index = b_.blend(mask, index, b_.splat(b_.first_active(mask, index)));
  Values starts, distances;
  Value* fits = b_.getTrue();
  for (unsigned first = 0; first < b_.lanes(); first += run) {
    Value* part = b_.slice(index, first, run);
    Value* least = b_.CreateBinaryIntrinsic(Intrinsic::smin, b_.CreateExtractElement(part, uint64_t{0}),
                                            b_.CreateExtractElement(part, run - 1));
    starts.push_back(pointer_from(addresses, least));
    distances.push_back(b_.CreateSub(part, b_.CreateVectorSplat(run, least)));
    if (!owned_) fits = b_.CreateAnd(fits_page(starts.back(), bytes), fits);
  }
  Value* is_far = b_.CreateICmpUGT(b_.join(distances), ConstantInt::get(index->getType(), last_index));
  const auto picked = [&] {
    SmallVector<Values> parts(count);
    for (const auto [start, distance] : zip(starts, distances)) {
      Value* offsets = b_.CreateShl(distance, Log2_32(addresses.scale));
      for (auto [field, part] : zip(parts, pick_records(start, bytes, offsets, addresses.scale, element, count))) {
        field.push_back(part);
      }
    }
    return map_to_vector<4>(parts, [&](const Values& field) { return b_.join(field); });
  };
  return b_.branch(b_.CreateAnd(b_.CreateNot(b_.any(is_far)), fits), picked,
                   [&] { return load_scattered(addresses, element, count, mask); });
}

}  // namespace weft::compiler
