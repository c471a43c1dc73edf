#include "MxBase/Cli/Serve.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "MxBase/Cli/Run.h"
#include "MxBase/Cli/SignalWatcher.h"
#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Service/Api.h"
#include "MxBase/Service/HttpServer.h"

namespace MxBase::Cli {
namespace {

std::atomic<bool> reloadAsked = false;

std::optional<std::string> TokenOf(const ServeOptions& options) {
  constexpr size_t kLongestFile = 1024;
  if (!options.tokenFile.empty()) return std::string(Trim(ReadFile(options.tokenFile, kLongestFile)));
  const char* variable = std::getenv("MXBASE_TOKEN");
  return variable != nullptr ? std::optional<std::string>(Trim(variable)) : std::nullopt;
}

}  // namespace

int Serve(const std::string& pipelineFile, const PipelineOptions& pipeline, const ServeOptions& options) {
  using namespace Service;
  std::signal(SIGHUP, [](int) { reloadAsked = true; });
  Endpoint endpoint = Endpoint::Parse(options.listen);
  const Access access(endpoint, TokenOf(options), options.hosts);
  Supervisor supervisor(pipelineFile, pipeline, SourcePolicy(options.schemes, options.folders));
  const SignalWatcher watcher([&] {
    Log(LogLevel::Info, "stopping, and finishing the outputs");
    supervisor.Stop();
  });
  std::signal(SIGPIPE, SIG_IGN);

  Api api(supervisor, access);
  const HttpServer server(endpoint, [&api](const Request& request) { return api.Answer(request); });
  endpoint.port = server.Port();
  Log(LogLevel::Info, "listening on http://{}/", endpoint.ToString());
  try {
    supervisor.Start();
  } catch (...) {
    if (SignalWatcher::Caught() == 0) throw;
  }
  while (supervisor.Tend()) {
    try {
      if (reloadAsked.exchange(false)) supervisor.Reload();
    } catch (const HttpError& error) {
      // The reload that is under way may have read the file before the edit.
      if (error.Status() == 409) reloadAsked = true;
      Log(LogLevel::Debug, "SIGHUP gave no new pipeline: {}", error.what());
    }
  }
  supervisor.Finish();
  return SignalWatcher::Caught() != 0 ? 0 : kExitFailure;
}

}  // namespace MxBase::Cli
