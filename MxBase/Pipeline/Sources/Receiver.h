#pragma once

#include "MxBase/Media/Connection.h"
#include "MxBase/Pipeline/Source.h"
#include "MxBase/Pipeline/Sources/PacketQueue.h"

namespace MxBase {

/// Starts the thread that reads a live source's packets into `queue`, as they come or as their timestamps say.
std::unique_ptr<Connection> StartReceiving(const SourceSpec& spec, const std::shared_ptr<PacketQueue>& queue);

}  // namespace MxBase
