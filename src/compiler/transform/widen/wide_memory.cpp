#include "compiler/transform/widen/wide_memory.h"

#include <llvm/Analysis/VectorUtils.h>

#include "abi/query.h"
#include "compiler/analysis/records.h"
#include "compiler/cpu_variant.h"
#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// The run of memory that holds every lane's record.
struct Span {
  Span(ArrayRef<int32_t> offsets, unsigned element_bytes, unsigned fields)
      : size(element_bytes), used(offsets.size() * fields), first(*min_element(offsets)) {
    elements = (*max_element(offsets) - first) / size + fields;
    on_grid = all_of(offsets, [&](int32_t offset) { return (offset - first) % size == 0; });
    contiguous = on_grid && fields == 1 && elements == used && is_sorted(offsets, std::less_equal());
    SmallVector<int32_t> sorted(offsets);
    sort(sorted);
    distinct = adjacent_find(sorted, [&](int32_t p, int32_t q) { return q - p < size * fields; }) == sorted.end();
  }

  int64_t bytes() const { return (elements + (on_grid ? 0 : 1)) * size; }
  bool within(int64_t times_used) const { return on_grid && elements <= times_used * used; }
  int index_of(int32_t offset) const { return static_cast<int>((offset - first) / size); }

  int64_t size, used, first, elements;
  bool on_grid, contiguous, distinct;
};

unsigned length(const Value* vector) { return length_of(vector->getType()); }

/// The larger integer that a record of narrow fields is best moved in, in bytes; 0 if there is none.
unsigned packing_unit(unsigned size, unsigned count) {
  for (const unsigned unit : {4U, 2U}) {
    if (size < unit && size * count % unit == 0) return unit;
  }
  return 0;
}

}  // namespace

WideMemory::WideMemory(WideBuilder& builder, const Instruction& source)
    : b_(builder),
      source_(source),
      alignment_(std::min(getLoadStoreAlignment(&source), Align(element_size(getLoadStoreType(&source))))),
      owned_(is_contained({WEFT_LOCAL, WEFT_PRIVATE}, getLoadStoreAddressSpace(&source))) {}

bool WideMemory::has_masked_access(unsigned size) const {
  return b_.target().has_mask_registers || (b_.target().vector_bytes >= 32 && size >= 4);
}

Value* WideMemory::at(Value* base, int64_t offset) {
  return offset == 0 ? base : b_.CreatePtrAdd(base, b_.getInt64(offset));
}

Value* WideMemory::plain_load(Type* type, Value* pointer) {
  LoadInst* load = b_.CreateAlignedLoad(type, pointer, alignment_, source_.isVolatile());
  load->setAAMetadata(source_.getAAMetadata());
  return load;
}

StoreInst* WideMemory::plain_store(Value* value, Value* pointer) {
  StoreInst* store = b_.CreateAlignedStore(value, pointer, alignment_, source_.isVolatile());
  store->setAAMetadata(source_.getAAMetadata());
  return store;
}

LaneAddresses WideMemory::indexed(const LaneAddresses& addresses) {
  if (addresses.index) return addresses;
  const SmallVector<uint32_t> offsets(addresses.offsets.begin(), addresses.offsets.end());
  return {.base = addresses.base, .index = ConstantDataVector::get(b_.getContext(), ArrayRef(offsets))};
}

Values WideMemory::test_stride(const LaneAddresses& addresses, unsigned record_bytes, Value* mask,
                               function_ref<Values(const LaneAddresses&)> regular, function_ref<Values()> scattered) {
  const int64_t stride = addresses.likely_stride.value_or(0);
  if (stride == 0 || std::abs(stride) > 2 * int64_t{record_bytes} || stride % addresses.scale != 0) return scattered();
  Type* type = addresses.base ? addresses.index->getType() : b_.wide_type(b_.getInt64Ty());
  Value* ramp = b_.CreateMul(b_.CreateStepVector(type), ConstantInt::getSigned(type, stride / addresses.scale));
  Value* indices = b_.CreateFreeze(addresses.index);
  Value* starts = addresses.base ? b_.CreateSub(indices, ramp) : b_.CreatePtrAdd(indices, b_.CreateNeg(ramp));
  Value* start = b_.CreateExtractElement(starts, uint64_t{0});
  const Offsets offsets = Shape::make_strided(b_.lanes(), static_cast<int32_t>(stride), 1).offsets;
  return b_.branch(
      b_.CreateNot(b_.any(b_.narrow(mask, b_.CreateICmpNE(starts, b_.splat(start))))),
      [&] { return regular({.base = pointer_from(addresses, start), .offsets = offsets}); }, scattered);
}

Value* WideMemory::pointer_from(const LaneAddresses& addresses, Value* index) {
  return addresses.base ? b_.CreateGEP(b_.getIntNTy(8 * addresses.scale), addresses.base, index) : index;
}

Values WideMemory::lane_pointers(const LaneAddresses& addresses) {
  Values pointers;
  for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
    pointers.push_back(pointer_from(addresses, b_.CreateExtractElement(addresses.index, lane)));
  }
  return pointers;
}

/// Transposes the square in each run of as many elements as there are vectors. A run is at most 16 bytes,
/// where interleaving is cheap on every target.
Values WideMemory::transpose(Values vectors) {
  const unsigned side = vectors.size(), width = length(vectors[0]);
  for (unsigned round = 1; round < side; round *= 2) {
    Values next;
    for (unsigned i = 0; i < side; ++i) {
      SmallVector<int> picks;
      for (unsigned j = 0; j < width; ++j) {
        picks.push_back(static_cast<int>(j % 2 * width + j / side * side + i % 2 * side / 2 + j % side / 2));
      }
      next.push_back(b_.CreateShuffleVector(vectors[i / 2], vectors[i / 2 + side / 2], picks));
    }
    vectors = std::move(next);
  }
  return vectors;
}

Values WideMemory::load(const LaneAddresses& addresses, Type* element, unsigned count, Value* mask) {
  const unsigned size = element_size(element);
  if (const unsigned unit = packing_unit(size, count)) {
    const Values packed = load(addresses, b_.getIntNTy(8 * unit), count * size / unit, mask);
    Values fields;
    for (unsigned byte = 0; byte < count * size; byte += size) {
      fields.push_back(
          b_.CreateTrunc(b_.CreateLShr(packed[byte / unit], uint64_t{8} * (byte % unit)), b_.wide_type(element)));
    }
    return fields;
  }
  if (addresses.table_bytes != 0) return load_from_table(addresses, element, count, mask);
  if (addresses.drift_bytes != 0) return load_drifting(addresses, element, count, mask);
  if (addresses.index) {
    return test_stride(
        addresses, count * size, mask, [&](const LaneAddresses& linear) { return load(linear, element, count, mask); },
        [&] { return load_scattered(addresses, element, count, mask); });
  }
  const Span span(addresses.offsets, size, count);
  const auto unmasked = [&] { return load_linear(addresses.base, addresses.offsets, element, count); };
  const auto scattered = [&] { return load_scattered(indexed(addresses), element, count, mask); };
  if (!mask || (owned_ && span.bytes() <= static_cast<int64_t>(memory_margin))) return unmasked();
  if (span.contiguous && has_masked_access(size)) {
    Type* type = b_.wide_type(element);
    CallInst* call = b_.CreateMaskedLoad(type, addresses.base, alignment_, mask, Constant::getNullValue(type));
    call->setAAMetadata(source_.getAAMetadata());
    return {call};
  }
  if (span.bytes() > page_bytes / 2) return scattered();
  return b_.branch(b_.CreateOr(fits_page(at(addresses.base, span.first), span.bytes()), b_.all(mask)), unmasked,
                   scattered);
}

Values WideMemory::load_linear(Value* base, LaneOffsets offsets, Type* element, unsigned count) {
  const unsigned size = element_size(element), lanes = offsets.size();
  const Span span(offsets, size, count);
  const LaneOffsets low = offsets.take_front(lanes / 2), high = offsets.drop_front(lanes / 2);
  const bool transposes_well = size >= 4 && count * size == 16 && !b_.target().has_mask_registers;
  const auto is_dense = [&](const Span& part) { return !transposes_well && part.within(count == 1 ? 4 : 2); };
  const bool is_two_runs = lanes >= 8 && !span.within(1) && Span(low, size, count).within(1) && count == 1;
  if (!span.contiguous && (lanes * size > b_.target().vector_bytes || is_two_runs)) {
    Values fields = load_linear(base, low, element, count);
    for (auto [field, rest] : zip(fields, load_linear(base, high, element, count))) {
      field = b_.join({field, rest});
    }
    return fields;
  }
  if (!is_dense(span)) return load_each(map_to_vector(offsets, [&](int32_t o) { return at(base, o); }), element, count);
  Value* all = plain_load(FixedVectorType::get(element, span.elements), at(base, span.first));
  if (span.contiguous) return {all};
  Values fields;
  for (int field = 0; field < static_cast<int>(count); ++field) {
    fields.push_back(
        b_.CreateShuffleVector(all, map_to_vector(offsets, [&](int32_t o) { return span.index_of(o) + field; })));
  }
  return fields;
}

Values WideMemory::load_each(ArrayRef<Value*> pointers, Type* element, unsigned count) {
  if (count == 1) {
    Value* vector = PoisonValue::get(FixedVectorType::get(element, pointers.size()));
    for (const auto [lane, pointer] : enumerate(pointers)) {
      vector = b_.CreateInsertElement(vector, plain_load(element, pointer), lane);
    }
    return {vector};
  }
  const unsigned side = bit_ceil(count);
  Values rows;
  for (unsigned row = 0; row < side; ++row) {
    Values records;
    for (unsigned lane = row; lane < pointers.size(); lane += side) {
      Value* record = plain_load(FixedVectorType::get(element, count), pointers[lane]);
      records.push_back(b_.CreateShuffleVector(record, createSequentialMask(0, count, side - count)));
    }
    rows.push_back(b_.join(records));
  }
  Values fields = transpose(std::move(rows));
  fields.resize(count);
  return fields;
}

/// Gathers the aligned 32-bit words around 8- or 16-bit elements, which lie in the same pages.
Value* WideMemory::gather_narrow(const LaneAddresses& addresses, Type* element, Value* mask) {
  Value* skew = b_.CreateAnd(b_.CreatePtrToInt(addresses.base, b_.getInt32Ty()), 3);
  Value* bytes = b_.CreateAdd(b_.CreateShl(addresses.index, Log2_32(addresses.scale)), b_.splat(skew));
  Value* words =
      b_.CreateGEP(b_.getInt32Ty(), b_.CreatePtrAdd(addresses.base, b_.CreateNeg(skew)), b_.CreateAShr(bytes, 2));
  Type* type = b_.wide_type(b_.getInt32Ty());
  Value* gathered = b_.CreateMaskedGather(type, words, Align(4), mask, Constant::getNullValue(type));
  Value* shifted = b_.CreateLShr(gathered, b_.CreateShl(b_.CreateAnd(bytes, 3), 3));
  return b_.CreateBitCast(b_.CreateTrunc(shifted, b_.wide_type(b_.getIntNTy(8 * element_size(element)))),
                          b_.wide_type(element));
}

Values WideMemory::load_scattered(const LaneAddresses& addresses, Type* element, unsigned count, Value* mask) {
  const unsigned size = element_size(element);
  if (count == 1 && size >= 4 && (b_.target().has_fast_gather || (mask && has_masked_access(size)))) {
    Type* type = b_.wide_type(element);
    CallInst* call = b_.CreateMaskedGather(type, pointer_from(addresses, addresses.index), alignment_, mask,
                                           Constant::getNullValue(type));
    call->setAAMetadata(source_.getAAMetadata());
    return {call};
  }
  if (count == 1 && b_.target().has_fast_gather && addresses.base && alignment_ == size) {
    return {gather_narrow(addresses, element, mask)};
  }
  LaneAddresses safe = addresses;
  if (mask) safe.index = b_.blend(mask, addresses.index, b_.splat(b_.first_active(mask, addresses.index)));
  return load_each(lane_pointers(safe), element, count);
}

void WideMemory::store(const LaneAddresses& addresses, ArrayRef<Value*> fields, Value* mask) {
  const unsigned size = element_size(fields[0]->getType()->getScalarType()), count = fields.size();
  if (const unsigned unit = packing_unit(size, count)) {
    Type* type = b_.wide_type(b_.getIntNTy(8 * unit));
    Values packed(count * size / unit, Constant::getNullValue(type));
    for (unsigned byte = 0; byte < count * size; byte += size) {
      Value* field = b_.CreateZExt(b_.CreateFreeze(fields[byte / size]), type);
      packed[byte / unit] = b_.CreateOr(b_.CreateShl(field, uint64_t{8} * (byte % unit)), packed[byte / unit]);
    }
    return store(addresses, packed, mask);
  }
  if (addresses.index) {
    test_stride(
        addresses, count * size, mask,
        [&](const LaneAddresses& linear) { return store(linear, fields, mask), Values(); },
        [&] { return store_scattered(addresses, fields, mask), Values(); });
    return;
  }
  const Span span(addresses.offsets, size, count);
  const bool masks_well =
      b_.target().has_mask_registers || (owned_ && span.bytes() <= static_cast<int64_t>(memory_margin));
  if (!mask || (masks_well && span.distinct && span.within(2))) {
    return store_linear(addresses.base, addresses.offsets, fields, mask);
  }
  b_.branch(
      b_.all(mask), [&] { return store_linear(addresses.base, addresses.offsets, fields, nullptr), Values(); },
      [&] {
        if (span.contiguous && has_masked_access(size)) {
          store_span(addresses.base, fields[0], mask);
        } else {
          store_scattered(indexed(addresses), fields, mask);
        }
        return Values();
      });
}

void WideMemory::store_linear(Value* base, LaneOffsets offsets, ArrayRef<Value*> fields, Value* mask) {
  const unsigned size = element_size(fields[0]->getType()->getScalarType()), lanes = offsets.size();
  const unsigned count = fields.size(), half = lanes / 2;
  const Span span(offsets, size, count);
  if (span.contiguous) return store_span(at(base, span.first), fields[0], mask);
  const bool is_two_runs =
      lanes >= 8 && !span.within(1) && Span(offsets.take_front(half), size, count).within(1) && count == 1;
  if (lanes * size > b_.target().vector_bytes || is_two_runs) {
    for (const unsigned first : {0U, half}) {
      store_linear(base, offsets.slice(first, half),
                   map_to_vector(fields, [&](Value* v) { return b_.slice(v, first, half); }),
                   mask ? b_.slice(mask, first, half) : nullptr);
    }
    return;
  }
  const bool fills_span = span.distinct && span.within(1);
  const bool transposes_well = size >= 4 && count * size == 16 && !b_.target().has_mask_registers;
  const bool may_leave_gaps = (owned_ || b_.target().has_mask_registers) && span.distinct && span.within(2);
  if (!mask && (transposes_well || !(fills_span || may_leave_gaps))) {
    return store_each(map_to_vector(offsets, [&](int32_t offset) { return at(base, offset); }), fields);
  }
  SmallVector<int> picks(span.elements, PoisonMaskElem), mask_picks(span.elements, static_cast<int>(lanes));
  for (unsigned lane = 0; lane < lanes; ++lane) {
    for (unsigned field = 0; field < count; ++field) {
      picks[span.index_of(offsets[lane]) + field] = static_cast<int>(field * lanes + lane);
      mask_picks[span.index_of(offsets[lane]) + field] = static_cast<int>(lane);
    }
  }
  if (mask || !fills_span) {
    Type* type = FixedVectorType::get(b_.getInt1Ty(), lanes);
    mask =
        b_.CreateShuffleVector(mask ? mask : Constant::getAllOnesValue(type), Constant::getNullValue(type), mask_picks);
  }
  store_span(at(base, span.first), b_.CreateShuffleVector(b_.join(fields), picks), mask);
}

void WideMemory::store_span(Value* pointer, Value* vector, Value* mask) {
  const unsigned bytes = length(vector) * element_size(vector->getType()->getScalarType());
  if (mask && owned_ && !b_.target().has_mask_registers) {
    // This may rewrite a neighbouring object's bytes, so it must not claim to stay within its own.
    Value* old = b_.CreateAlignedLoad(vector->getType(), pointer, alignment_, source_.isVolatile());
    b_.CreateAlignedStore(b_.CreateSelect(mask, vector, old), pointer, alignment_, source_.isVolatile());
  } else if (mask) {
    b_.CreateMaskedStore(vector, pointer, alignment_, mask)->setAAMetadata(source_.getAAMetadata());
  } else if (source_.hasMetadata(LLVMContext::MD_nontemporal) && bytes % b_.target().vector_bytes == 0) {
    const Align aligned(b_.target().vector_bytes);
    const auto streaming = [&] {
      StoreInst* store = plain_store(vector, pointer);
      store->setAlignment(aligned);
      store->copyMetadata(source_, LLVMContext::MD_nontemporal);
      return Values();
    };
    // Volatile, or LLVM would merge the two stores into a plain one.
    const auto cached = [&] { return plain_store(vector, pointer)->setVolatile(true), Values(); };
    b_.branch(b_.CreateIsNull(b_.CreateAnd(b_.CreatePtrToInt(pointer, b_.getInt64Ty()), aligned.value() - 1)),
              streaming, cached);
  } else {
    plain_store(vector, pointer);
  }
}

void WideMemory::store_each(ArrayRef<Value*> pointers, ArrayRef<Value*> fields) {
  const unsigned count = fields.size(), side = bit_ceil(count);
  Values rows(fields);
  rows.resize(side, fields[0]);
  rows = transpose(std::move(rows));
  for (unsigned lane = 0; lane < pointers.size(); ++lane) {
    plain_store(
        count == 1 ? b_.CreateExtractElement(rows[0], lane) : b_.slice(rows[lane % side], lane / side * side, count),
        pointers[lane]);
  }
}

void WideMemory::store_scattered(const LaneAddresses& addresses, ArrayRef<Value*> fields, Value* mask) {
  Type* element = fields[0]->getType()->getScalarType();
  const unsigned size = element_size(element);
  if (fields.size() == 1 && size >= 4 && b_.target().has_mask_registers && (mask || b_.target().has_fast_gather)) {
    b_.CreateMaskedScatter(fields[0], pointer_from(addresses, addresses.index), alignment_, mask);
    return;
  }
  if (!mask) return store_each(lane_pointers(addresses), fields);
  SmallVector<WideBuilder::Operand> operands{{addresses.index, addresses.index->getType()->getScalarType()}};
  for (Value* field : fields) operands.push_back({field, element});
  b_.each_lane(mask, operands, b_.getVoidTy(), false, [&](ArrayRef<Value*> lane) -> Value* {
    Value* pointer = pointer_from(addresses, lane[0]);
    for (unsigned i = 0; i < fields.size(); ++i) plain_store(lane[1 + i], at(pointer, int64_t{i} * size));
    return nullptr;
  });
}

}  // namespace weft::compiler
