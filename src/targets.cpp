#include "qgraph/quant/target_info.hpp"

namespace qgraph::detail {

template TargetInfo describe_target<target::LiteRt>();
template TargetInfo describe_target<target::Micro>();
template TargetInfo describe_target<target::One>();

}  // namespace qgraph::detail
