#pragma once

#include "MxBase/Pipeline/CustomSource.h"
#include "MxBase/Pipeline/Sources/Sleep/Sleeper.h"
#include "MxBase/Pipeline/Sources/Source.h"

// What the files that define sources share.
namespace MxBase {

std::unique_ptr<Source> MakeVideoFile(const SourceSpec& spec, const Device& device);
std::unique_ptr<Source> MakeImageFiles(const SourceSpec& spec);
std::unique_ptr<Source> MakeLiveSource(const SourceSpec& spec, const Device& device);
std::unique_ptr<Source> MakeCustomSource(const SourceSpec& spec, const Device& device);
std::unique_ptr<Source> MakeReplay(const SourceSpec& spec);

std::optional<CustomSource> CustomSourceFor(const std::string& uri);

/// Sets `decode_threads`, unless the user has, for one of `sources` that share `workers`.
void ChooseDecodeThreads(SourceSpec& spec, size_t sources, int workers);
Sleeper ReaderFor(const SourceSpec& spec, const Device& device);
/// Puts a packet, as it was read, on the source's tapes.
Packet Taped(Packet packet, const SourceSpec& spec);
Reading ReadingOf(const NumberedFrame& numbered);

}  // namespace MxBase
