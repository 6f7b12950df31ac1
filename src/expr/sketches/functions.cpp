#include <array>
#include <utility>

#include <absl/strings/escaping.h>

#include "expr/conversion.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"
#include "expr/sketches/calls.h"
#include "expr/sketches/hashing.h"
#include "expr/sketches/quantiles.h"
#include "expr/sketches/settings.h"
#include "expr/sketches/theta.h"

namespace ogham {
namespace {

using namespace sketch_calls;

Expr resolve_decode(std::vector<Expr> args, const TimeZone& zone) {
  constexpr std::array kFamilies = {kHllSketchType, kHyperUniqueType, kThetaSketchType,
                                    kQuantilesSketchType};
  const std::size_t family = choice_setting(
      args[0], "type", {"HLLSketch", "hyperUnique", "thetaSketch", "quantilesDoublesSketch"});
  return make_call(kDecode, kFamilies[family], coerce(std::move(args[1]), kStringType, zone));
}

auto prepare_decode(const Expr& call) {
  return [family = call.type](Text text) {
    // SQL's results have a sketch in quotation marks.
    if (text.size() > 1 && text.starts_with('"')) text = text.substr(1, text.size() - 2);
    std::string bytes;
    if (!absl::Base64Unescape(text, &bytes)) {
      fail(ErrorKind::kInvalidInput, "The text of a {} is not Base64.", family.sql_name());
    }
    if (family == kThetaSketchType) {
      theta_bounds(bytes, 1);
    } else if (family == kQuantilesSketchType) {
      Quantiles::read(bytes);
    } else {
      Hll::read(bytes);
    }
    return bytes;
  };
}

}  // namespace

void add_sketch_functions(FunctionRegistry& registry) {
  add_sketch_hash_function(registry);
  add_hll_functions(registry);
  add_theta_functions(registry);
  add_quantiles_functions(registry);
  registry.add({
      .name = kDecode,
      .doc = "The sketch that Base64 stands for. Its type is 'HLLSketch', 'hyperUnique', "
             "'thetaSketch' or 'quantilesDoublesSketch'.",
      .parameters = {{.name = "type", .kind = Kind::kSetting}, {"text"}},
      .overloads = {prepared(prepare_decode)},
      .resolve = resolve_decode,
      .sql = {"DECODE_BASE64_COMPLEX", "COMPLEX_DECODE_BASE64"},
  });
}

}  // namespace ogham
