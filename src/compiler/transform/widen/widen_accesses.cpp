// The part of BlockWidener that finds the lanes' addresses for plain loads and stores.

#include <bit>

#include "abi/query.h"
#include "compiler/analysis/likely_stride.h"
#include "compiler/analysis/locality.h"
#include "compiler/transform/widen/block_widener.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr size_t most_anchors = 32;

Value* reinterpret(WideBuilder& builder, Value* vector, Type* element) {
  Type* type = builder.wide_type(element);
  if (vector->getType() == type) return vector;
  Value* bits = builder.CreateBitOrPointerCast(vector, builder.wide_type(builder.getIntNTy(8 * element_size(element))));
  return builder.CreateBitOrPointerCast(bits, type);
}

/// The type that a record moves in: its fields' own where they share a suitable one.
Type* common_type(ArrayRef<Instruction*> fields) {
  Type* first = getLoadStoreType(fields[0]);
  const unsigned size = element_size(first);
  const bool agree =
      all_of(fields, [&](const Instruction* field) { return !field || getLoadStoreType(field) == first; });
  return fields.size() == 1 || (agree && size >= 4) ? first : Type::getIntNTy(first->getContext(), 8 * size);
}

/// The largest element size that divides each of the offsets.
unsigned common_scale(ArrayRef<AddressSum::Term> terms, uint64_t others) {
  for (const auto& term : terms) others |= term.second;
  return 1U << std::countr_zero(others | 8);
}

/// A whole vector cannot be forwarded from the narrow stores that have just changed it.
bool is_written_nearby(const Instruction& load) {
  if (getLoadStoreAddressSpace(&load) == WEFT_CONSTANT) return false;
  return any_of(*load.getParent(),
                [&](const Instruction& other) { return other.mayWriteToMemory() && may_alias(load, other); });
}

}  // namespace

Value* BlockWidener::add_terms(Value* sum, ArrayRef<AddressSum::Term> terms, int64_t scale, unsigned row) {
  Type* type = sum->getType();
  for (const auto& [value, factor] : terms) {
    Value* term =
        b_.CreateSExtOrTrunc(type->isVectorTy() ? values_.vector(value, row) : values_.base(value, row), type);
    sum = b_.CreateAdd(b_.CreateMul(term, ConstantInt::getSigned(type, factor / scale)), sum);
  }
  return sum;
}

/// Addresses that are a constant apart share one base, across rows too, so that equal ones are seen to be equal.
Value* BlockWidener::linear_base(Value* pointer, unsigned row) {
  const Shape& across = lanes_.across(pointer);
  if (!across.is_linear() || lanes_.is_uniform(pointer)) return values_.base(pointer, row);
  AddressSum sum = address_sum(pointer, b_.GetInsertBlock()->getDataLayout(), lanes_.tile().small_objects,
                               [](const Value*) { return true; });
  const int64_t constant = sum.constant;
  auto anchor = std::ranges::find_if(anchors_, [&](const Anchor& other) { return other.sum.is_beside(sum); });
  if (anchor == anchors_.end()) {
    if (anchors_.size() == most_anchors) anchors_.erase(anchors_.begin());
    anchor = anchors_.insert(anchors_.end(), {std::move(sum), pointer});
  }
  if (!lanes_.across(anchor->pointer).is_linear()) return values_.base(pointer, row);
  const int64_t distance = SignExtend64(constant - anchor->sum.constant, anchor->sum.modular ? 32 : 64);
  return b_.CreatePtrAdd(values_.base(anchor->pointer, 0), b_.getInt64(distance + across.offset(row)));
}

LaneAddresses BlockWidener::addresses_of(Value* pointer, unsigned row, int64_t shift) {
  const auto moved = [&](Value* address, int64_t bytes) {
    return bytes == 0 ? address : b_.CreatePtrAdd(address, b_.getInt64(bytes));
  };
  const Shape& shape = lanes_.along(pointer);
  if (shape.is_linear()) return {.base = moved(linear_base(pointer, row), shift), .offsets = shape.offsets};

  const AddressSum sum =
      address_sum(pointer, b_.GetInsertBlock()->getDataLayout(), lanes_.tile().small_objects,
                  [&](const Value* step) { return isa<GetElementPtrInst>(step) && lanes_.along(step).is_varying(); });
  if (!sum.modular || !values_.needs_base(sum.root)) {
    return {.index = moved(values_.vector(pointer, row), shift),
            .likely_stride = sum.modular ? std::nullopt : likely_stride(pointer, lanes_)};
  }
  // The object is small, so 32-bit indices reach all of it.
  const Offsets& root_offsets = lanes_.along(sum.root).offsets;
  uint64_t all_offsets = sum.constant;
  for (const int32_t offset : root_offsets) all_offsets |= offset;
  const int64_t scale = common_scale(sum.terms, all_offsets);
  SmallVector<uint32_t> constants;
  for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
    constants.push_back((lanes_.along(sum.root).offset(lane) + sum.wide_constant) / scale);
  }
  return {.base = moved(values_.base(sum.root, row), shift),
          .index = add_terms(ConstantDataVector::get(b_.getContext(), ArrayRef(constants)), sum.terms, scale, row),
          .scale = static_cast<unsigned>(scale),
          .likely_stride = likely_stride(pointer, lanes_)};
}

LaneAddresses BlockWidener::addresses_to_load(const Instruction& load, unsigned count, unsigned row, int64_t shift) {
  Value* pointer = load.getOperand(0);
  LaneAddresses addresses = addresses_of(pointer, row, shift);
  if (!lanes_.tile().guesses_boldly || !addresses.base || !addresses.index || load.isVolatile() ||
      addresses.likely_stride.value_or(0) != 0 || is_written_nearby(load)) {
    return addresses;
  }
  const unsigned size = element_size(load.getType()), width = b_.target().vector_bytes;
  const auto suits = [&](uint64_t bytes, unsigned scale) {
    return WideMemory::suits_window(b_.target(), b_.lanes(), bytes, size, count, scale);
  };
  if (const std::optional<double> drift = likely_drift(pointer, lanes_)) {
    const auto bytes = static_cast<unsigned>(
        alignTo(static_cast<uint64_t>(std::min(*drift, 256.0) * width / 4) + uint64_t{count} * size, 2 * width));
    if (bytes <= 4 * width && suits(bytes, addresses.scale)) addresses.drift_bytes = bytes;
  }
  const std::optional<Table> table = find_table(pointer, lanes_, load.getDataLayout());
  if (!table || (table->is_whole_object && shift != 0)) return addresses;
  const int64_t scale = common_scale(table->varying, table->least);
  const uint64_t bytes = table->reach + (table->is_whole_object ? 0 : count * size);
  if (!suits(bytes, scale) || (addresses.drift_bytes != 0 && bytes > addresses.drift_bytes)) return addresses;
  Value* start = add_terms(b_.getInt32(static_cast<uint32_t>(table->start.constant)), table->start.terms, 1, row);
  Value* least = b_.splat(b_.getInt32(static_cast<uint32_t>(-table->least / scale)));
  return {.base = b_.CreatePtrAdd(b_.CreatePtrAdd(values_.base(table->start.root, row), start), b_.getInt64(shift)),
          .index = add_terms(least, table->varying, scale, row),
          .scale = static_cast<unsigned>(scale),
          .table_bytes = static_cast<unsigned>(bytes)};
}

void BlockWidener::widen_loads(ArrayRef<Instruction*> fields, const Instruction& place) {
  Value* pointer = place.getOperand(0);
  Type* element = common_type(fields);
  const int64_t shift = -(find(fields, &place) - fields.begin()) * element_size(element);
  const unsigned rows = values_.rows_of(pointer);
  const bool is_uniform = lanes_.along(pointer).is_uniform();
  for (unsigned row = 0; row < rows; ++row) {
    const Values loaded = when_active(row, rows, [&](Value* mask) -> Values {
      if (is_uniform) return {copy_with(place, linear_base(pointer, row))};
      const unsigned count = fields.size();
      return WideMemory(b_, place).load(addresses_to_load(place, count, row, shift), element, count, mask);
    });
    for (const auto [field, value] : zip(fields, loaded)) {
      if (!field) continue;
      WideValues::Forms& forms = values_.forms(field);
      (is_uniform ? forms.bases : forms.vectors)
          .push_back(is_uniform ? value : reinterpret(b_, value, field->getType()));
    }
  }
}

/// Where rows touch neighbouring elements and lanes do not, as in a transposition.
bool BlockWidener::widen_rows_as_records(Instruction& access) {
  Value* pointer = getLoadStorePointerOperand(&access);
  const unsigned size = element_size(getLoadStoreType(&access)), rows = lanes_.tile().rows;
  const Shape& along = lanes_.along(pointer);
  if (!all_equal(masks_) || !lanes_.across(pointer).has_stride(size) || along.is_uniform() || along.has_stride(size))
    return false;
  const unsigned count = std::min({rows, 16 / size, b_.lanes()});
  Type* element = common_type({&access, &access});
  for (unsigned first = 0; first < rows; first += count) {
    const LaneAddresses addresses = addresses_of(pointer, 0, int64_t{first} * size);
    if (isa<LoadInst>(access)) {
      for (Value* field : WideMemory(b_, access).load(addresses, element, count, masks_[0])) {
        values_.forms(&access).vectors.push_back(reinterpret(b_, field, access.getType()));
      }
      continue;
    }
    Values fields;
    for (unsigned row = first; row < first + count; ++row) {
      fields.push_back(reinterpret(b_, values_.vector(access.getOperand(0), row), element));
    }
    WideMemory(b_, access).store(addresses, fields, masks_[0]);
  }
  return true;
}

void BlockWidener::widen_stores(ArrayRef<Instruction*> fields) {
  auto& first = cast<StoreInst>(*fields[0]);

  Value* pointer = first.getPointerOperand();
  unsigned rows = 1;
  for (const Instruction* field : fields) rows = std::max(rows, rows_of_operands(*field));
  for (unsigned row = 0; row < rows; ++row) {
    when_active(row, rows, [&](Value* mask) {
      if (lanes_.along(pointer).is_uniform()) {
        Value* value = values_.base_or_vector(first.getValueOperand(), row);
        if (value->getType()->isVectorTy()) value = b_.first_active(mask, value);
        copy_with(first, {value, linear_base(pointer, row)});
        return Values();
      }
      const Values vectors = map_to_vector<4>(fields, [&](Instruction* field) {
        return reinterpret(b_, values_.vector(field->getOperand(0), row), common_type(fields));
      });
      WideMemory(b_, first).store(addresses_of(pointer, row), vectors, mask);
      return Values();
    });
  }
}

}  // namespace weft::compiler
