#pragma once

#include "MxBase/Media/Connect/Connection.h"
#include "MxBase/Pipeline/Sources/PacketQueue.h"
#include "MxBase/Pipeline/Sources/Source.h"

namespace MxBase {

/// Starts the thread that reads a live source's packets onto its tapes and into `deliver`, as they come or as
/// their timestamps say. `deliver` must own what it uses.
std::unique_ptr<Connection> StartReceiving(const SourceSpec& spec, const std::function<void(Delivery)>& deliver);

}  // namespace MxBase
