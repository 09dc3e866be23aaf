// Images and samplers. A sampled image is a structure of the two.
#include <CL/cl.h>

#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

// The operands of OpTypeImage.
constexpr size_t dim_word = 1, depth_word = 2, arrayed_word = 3, multisampled_word = 4, access_word = 7;

/// An image, and the OpTypeImage of it.
struct Image {
  Typed argument;
  const Op& type;
};

Image image_of(Value* value, const Op& type) {
  require(type.code == spv::OpTypeImage, invalid, "an operand is not an image");
  constexpr std::array accesses{"_ro", "_wo", "_rw"};
  return {named(value, "ocl_" + image_name(type) + accesses[type.at_or(access_word, 0)]), type};
}

Image image_of(Lowering& in, Id id) { return image_of(in.value(id), in.type_of(id)); }

unsigned dimensions_of(const Op& type) {
  return type[dim_word] == spv::Dim3D ? 3 : type[dim_word] == spv::Dim2D ? 2 : 1;
}

/// A scalar counts as a vector of one, and elements that are added are 0.
Value* with_length(Lowering& in, Value* value, unsigned length) {
  Type* element = value->getType()->getScalarType();
  if (length == length_of(value->getType())) return value;
  if (length == 1) return in.builder.CreateExtractElement(value, uint64_t{0});
  if (!value->getType()->isVectorTy()) {
    return in.builder.CreateInsertElement(Constant::getNullValue(FixedVectorType::get(element, length)), value,
                                          uint64_t{0});
  }
  SmallVector<int> mask;
  for (unsigned i = 0; i < length; ++i) mask.push_back(static_cast<int>(std::min(i, length_of(value->getType()))));
  return in.builder.CreateShuffleVector(value, Constant::getNullValue(value->getType()), mask);
}

Typed coordinate(Lowering& in, const Image& image, Id id) {
  const unsigned length = dimensions_of(image.type) + image.type[arrayed_word];
  return number(with_length(in, in.value(id), length == 3 ? 4 : length), Sign::yes);
}

/// Integers are unsigned unless the image operands say otherwise; then the image's format decides how they widen.
Sign sign_of(uint32_t image_operands) { return Sign{(image_operands & spv::ImageOperandsSignExtendMask) != 0}; }

const char* texel_suffix(const Type* texel, Sign sign) {
  if (texel->isIntOrIntVectorTy()) return sign == Sign::yes ? "i" : "ui";
  return texel->getScalarType()->isHalfTy() ? "h" : "f";
}

unsigned texel_length(const Image& image) { return image.type[depth_word] == 1 ? 1 : 4; }

Value* read(Lowering& in, const Op& op, const Image& image, Value* sampler) {
  SmallVector<Typed> arguments{image.argument};
  if (sampler != nullptr) arguments.push_back(named(sampler, "ocl_sampler"));
  arguments.push_back(coordinate(in, image, op[1]));
  Type* type = in.type(op.type);
  Type* texel = texel_length(image) == 1 ? type->getScalarType() : FixedVectorType::get(type->getScalarType(), 4);
  Value* result = in.call(concat("read_image", texel_suffix(type, sign_of(op.at_or(2, 0)))), texel, arguments);
  return with_length(in, result, length_of(type));
}

Value* write(Lowering& in, const Op& op) {
  const Image image = image_of(in, op[0]);
  Value* texel = with_length(in, in.value(op[2]), texel_length(image));
  const Sign sign = sign_of(op.at_or(3, 0));
  return in.call(concat("write_image", texel_suffix(texel->getType(), sign)), in.builder.getVoidTy(),
                 {image.argument, coordinate(in, image, op[1]), number(texel, sign)});
}

Value* size(Lowering& in, const Op& op) {
  const Image image = image_of(in, op[0]);
  SmallVector<Value*> parts;
  for (const char* name : ArrayRef({"get_image_width", "get_image_height", "get_image_depth"})
                              .take_front(dimensions_of(image.type))
                              .vec()) {
    parts.push_back(in.call(name, in.builder.getInt32Ty(), {image.argument}));
  }
  if (image.type[arrayed_word] != 0)
    parts.push_back(in.call("get_image_array_size", in.builder.getInt64Ty(), {image.argument}));
  Type* type = in.type(op.type);
  if (!type->isVectorTy()) return in.resized(parts[0], type);
  Value* result = Constant::getNullValue(type);
  for (const auto [place, part] : enumerate(parts)) {
    result = in.builder.CreateInsertElement(result, in.resized(part, type->getScalarType()), place);
  }
  return result;
}

/// SPIR-V numbers formats and orders from 0, in the order of the host API's.
Value* format_query(Lowering& in, const Op& op, const char* function, uint32_t first) {
  Value* answer = in.call(function, in.builder.getInt32Ty(), {image_of(in, op[0]).argument});
  return in.resized(in.builder.CreateSub(answer, in.builder.getInt32(first)), in.type(op.type));
}

}  // namespace

std::string image_name(const Op& type) {
  require(type[multisampled_word] == 0 &&
              is_contained({spv::Dim1D, spv::Dim2D, spv::Dim3D, spv::DimBuffer}, type[dim_word]),
          invalid, "an image has a type that the device does not");
  return concat("image", dimensions_of(type), 'd', type[dim_word] == spv::DimBuffer ? "_buffer" : "",
                type[arrayed_word] != 0 ? "_array" : "", type[depth_word] == 1 ? "_depth" : "");
}

Lowered lower_image(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  const auto sampled_part = [&](unsigned index) {
    require(in.type_of(op[0]).code == spv::OpTypeSampledImage, invalid, "an operand is not a sampled image");
    return builder.CreateExtractValue(in.value(op[0]), index);
  };
  switch (op.code) {
    case spv::OpSampledImage:
      return builder.CreateInsertValue(
          builder.CreateInsertValue(PoisonValue::get(in.type(op.type)), in.value(op[0]), 0), in.value(op[1]), 1);
    case spv::OpImage: return sampled_part(0);
    case spv::OpImageSampleExplicitLod: {
      Value* sampler = sampled_part(1);
      return read(in, op, image_of(sampled_part(0), in.reader.definition(in.type_of(op[0])[0])), sampler);
    }
    case spv::OpImageFetch:
    case spv::OpImageRead: return read(in, op, image_of(in, op[0]), nullptr);
    case spv::OpImageWrite: return write(in, op);
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod: return size(in, op);
    case spv::OpImageQueryFormat: return format_query(in, op, "get_image_channel_data_type", CL_SNORM_INT8);
    case spv::OpImageQueryOrder: return format_query(in, op, "get_image_channel_order", CL_R);
    case spv::OpSubgroupImageBlockReadINTEL:
      return in.call(block_function("read", in.type(op.type)), in.type(op.type),
                     {image_of(in, op[0]).argument, number(in.value(op[1]), Sign::yes)});
    case spv::OpSubgroupImageBlockWriteINTEL:
      return in.call(block_function("write", in.value(op[2])->getType()), builder.getVoidTy(),
                     {image_of(in, op[0]).argument, number(in.value(op[1]), Sign::yes), number(in.value(op[2]))});
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
