#include "MxBase/SingleOp/FusionScope.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/SingleOp/HeldLaunches.h"

namespace MxBase {
namespace {

constexpr size_t kLongestName = 255;

std::vector<TensorDesc> DescsOf(const std::vector<Tensor>& tensors, size_t pictures) {
  std::vector<TensorDesc> descs;
  for (const Tensor& tensor : std::span(tensors).first(tensors.size() / pictures)) descs.push_back(tensor.Desc());
  return descs;
}

std::string Describe(const std::vector<TensorDesc>& descs) {
  std::vector<std::string> parts;
  parts.reserve(descs.size());
  for (const TensorDesc& desc : descs) parts.push_back(ToString(desc));
  return Join(parts, " ");
}

}  // namespace

std::vector<std::string> FusionReport::Lines() const {
  std::vector<std::string> lines;
  for (const Pass& pass : passes) {
    std::string how = pass.variant + (pass.whyOnCpu.empty() ? "" : ", on the CPU");
    if (pass.pictures > 1) how += fmt::format(", {} pictures at once", pass.pictures);
    lines.push_back(fmt::format("{} ({}{}): {} -> {}", Join(pass.operators, " + "),
                                pass.operators.size() > 1 ? "fused, " : "", how, Describe(pass.inputs),
                                Describe(pass.outputs)));
    if (!pass.whyOnCpu.empty()) lines.push_back("not on the GPU: " + pass.whyOnCpu);
    if (!pass.whyNotFusedWithNext.empty()) lines.push_back("not fused with the next: " + pass.whyNotFusedWithNext);
  }
  return lines;
}

void HeldLaunches::Add(const std::shared_ptr<const PreparedOp>& op, std::vector<Tensor> inputs,
                       std::vector<Tensor> outputs) {
  if (launches_.empty() && !passes.empty()) passes.back().whyNotFusedWithNext = lastCause_ + " came between them";
  std::string label;
  for (size_t i = 1; i < scopes.size(); ++i) label += scopes[i].empty() ? "" : scopes[i] + "/";
  launches_.push_back({{op->chosen.kernel, std::move(inputs), std::move(outputs)},
                       {label + op->problem.Name()},
                       op->chosen.variant,
                       op,
                       {},
                       op->chosen.whyOnCpu});
}

void HeldLaunches::Release(const char* cause) {
  if (launches_.empty()) return;
  lastCause_ = cause;
  for (Work& work : Fuse(std::exchange(launches_, {}))) {
    passes.push_back({work.operators, work.variant, DescsOf(work.command.inputs, work.pictures),
                      DescsOf(work.command.outputs, work.pictures), work.whyNotFusedWithNext, work.whyOnCpu,
                      work.pictures});
    SubmitStaged(stream_, std::move(work.command));
  }
}

FusionScope::FusionScope(const Stream& stream, const std::string& name) : stream_(stream) {
  if (name.size() > kLongestName)
    Fail(ErrorCode::InvalidArgument, "a fusion scope's name has at most {} bytes, not {}", kLongestName, name.size());
  StreamState& state = stream_.State();
  const std::scoped_lock lock(state.mutex);
  if (!state.held) state.held = std::make_shared<HeldLaunches>(stream_);
  held_ = std::static_pointer_cast<HeldLaunches>(state.held);
  held_->scopes.push_back(name);
  depth_ = held_->scopes.size();
}

FusionScope::~FusionScope() {
  StreamState& state = stream_.State();
  const std::scoped_lock lock(state.mutex);
  if (!held_ || held_->scopes.size() < depth_) return;
  held_->scopes.resize(depth_);  // Any inner scope that is still open ends with it.
  try {
    End();
  } catch (...) {
    if (Capture* capture = state.Capturing()) {
      capture->Invalidate(CurrentError().what());
    } else {
      state.backend->Submit({MakeKernel([error = CurrentError()](const Command&) { throw Error(error); })});
    }
  }
}

FusionReport FusionScope::End() {
  StreamState& state = stream_.State();
  const std::scoped_lock lock(state.mutex);
  if (!held_ || held_->scopes.size() < depth_) Fail(ErrorCode::InvalidArgument, "this fusion scope has ended already");
  if (held_->scopes.size() > depth_)
    Fail(ErrorCode::InvalidArgument, "the fusion scope '{}' must end before the one around it", held_->scopes.back());
  const std::shared_ptr<HeldLaunches> held = std::move(held_);
  FusionReport report{held->scopes.back()};
  held->scopes.pop_back();
  if (depth_ > 1) return report;
  state.held.reset();
  held->Release("");
  report.passes = std::move(held->passes);
  return report;
}

}  // namespace MxBase
