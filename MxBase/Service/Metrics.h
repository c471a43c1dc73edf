#pragma once

#include "MxBase/Service/Supervisor.h"

namespace MxBase::Service {

/// In Prometheus's text format.
Reply MetricsReply(Supervisor& supervisor);

}  // namespace MxBase::Service
