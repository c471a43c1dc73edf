#pragma once

#include <functional>

#include "MxBase/Ops/Gpu/Job.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase::Gpu {

/// Completes a job with the addresses and strides of a command, whose first output is not empty.
using JobBinder = std::function<Job(const Command&)>;

/// A kernel that launches the job if the current device is a GPU, and else runs each of its threads on the host.
Offer OfferJob(JobBinder bind);

inline Scalar ScalarOf(DataType type) {
  static_assert(static_cast<int>(Scalar::Float32) == static_cast<int>(DataType::Float32));
  return static_cast<Scalar>(type);
}

}  // namespace MxBase::Gpu
