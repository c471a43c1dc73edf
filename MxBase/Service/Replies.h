#pragma once

#include "MxBase/Service/Supervisor.h"

// The JSON of openapi.yaml, in both directions.
namespace MxBase::Service {

Reply HealthReply(ServiceState state, bool diskLow);
Reply SessionReply(bool tokenRequired, bool authenticated);
Reply PipelineReply(const PipelineView& pipeline, const SourcePolicy& policy);
Reply SourceReply(const SourceView& source);
Reply SourcesReply(const std::vector<SourceView>& sources);
Reply CountsReply(const CountHistory::Window& window, const std::vector<CountHistory::Series>& all);
Reply EventsReply(const std::vector<std::string>& events);

/// Adds the service's fields to an event as every output writes it.
EventLog::Event DescribeEvent(const std::string& json, int64_t sequence, bool restored);

/// A body that is an object of texts, numbers and flags. Throws an HttpError for any other.
Params FieldsOf(const Request& request);

/// `text`, with a mark in place of each byte that is not UTF-8, as in every reply.
std::string AsUtf8(const std::string& text);

}  // namespace MxBase::Service
