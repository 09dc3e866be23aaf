#include "compiler/transform/simplify_item.h"

#include "compiler/transform/annotate_objects.h"
#include "compiler/transform/inline_calls.h"
#include "compiler/transform/prove_no_wrap.h"
#include "compiler/transform/trim_fills.h"
#include "compiler/transform/unroll_loops.h"

namespace weft::compiler {
namespace {

constexpr const char* tidy = "sroa,early-cse<memssa>,combine,simplifycfg";
constexpr const char* shape_loops = "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm),simplifycfg";
constexpr const char* thorough =
    "gvn<no-pre;no-load-pre>,correlated-propagation,dse,loop-mssa(licm),combine,simplifycfg,adce";

}  // namespace

void simplify_item(llvm::Function& item, const KernelInfo& kernel, const Facts& facts, const Effort& effort,
                   Optimiser& optimiser) {
  annotate_objects(item, kernel, facts);
  prove_no_wrap(item, kernel, facts);
  optimiser.run(item, tidy);
  prove_no_wrap(item, kernel, facts);
  optimiser.run(item, shape_loops);
  for (int round = 0;
       round < 4 && unroll_whole_loops(item, effort.generous, optimiser, effort.spare_ordinary, effort.scale);
       ++round) {
    optimiser.run(item, "simplifycfg,sroa,infer-spaces");
    fold_facts(item, facts);
    annotate_objects(item, kernel, facts);
    prove_no_wrap(item, kernel, facts);
    optimiser.run(item, tidy);
  }
  if (effort.thorough) optimiser.run(item, thorough);
  trim_fills(item);
}

}  // namespace weft::compiler
