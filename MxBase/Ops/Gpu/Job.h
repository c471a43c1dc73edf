#pragma once

#include <variant>

#include "MxBase/Ops/Gpu/PictureJobs.h"
#include "MxBase/Ops/Gpu/PixelJobs.h"
#include "MxBase/Ops/Gpu/TensorJobs.h"

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's own name, declared here to keep its headers out.
struct CUstream_st;

namespace MxBase::Gpu {

/// Every kernel that the operators have for a GPU.
using Job = std::variant<MoveJob, ElementJob, PlaceJob, WarpJob, ColorJob, FramesJob, CropsJob>;

static_assert(sizeof(Job) <= 4096, "CUDA's limit on the arguments of a kernel");

/// Queues the job. Only a build with CUDA defines it.
void LaunchJob(const Job& job, CUstream_st* stream);

}  // namespace MxBase::Gpu
