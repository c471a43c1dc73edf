#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>

#include <algorithm>
#include <cctype>
#include <csignal>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Delivery/Courier.h"

namespace MxBase {
namespace {

constexpr int kKeepAliveSeconds = 30;
constexpr double kAnswerSeconds = 10;
constexpr int kPollMilliseconds = 50;

struct Broker : Server {
  std::string host;
  int port = 0;
  bool version5 = true;
};

bool IsMqttText(std::string_view text) {
  return text.empty() || mosquitto_validate_utf8(text.data(), static_cast<int>(text.size())) == MOSQ_ERR_SUCCESS;
}

std::string AsOneLevel(std::string_view text) {
  const bool wellFormed = IsMqttText(text);
  return PercentEncodedIf(text, [wellFormed](unsigned char byte) {
    if (byte >= 0x80) return !wellFormed;
    return std::iscntrl(byte) != 0 || std::string_view("/+#$%").find(static_cast<char>(byte)) != std::string_view::npos;
  });
}

// mosquitto_new makes the whole process ignore SIGPIPE, which is the application's to decide.
mosquitto* NewClient(void* owner) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  [[maybe_unused]] static const int started = mosquitto_lib_init();
  struct sigaction before{};
  sigaction(SIGPIPE, nullptr, &before);
  mosquitto* client = mosquitto_new(nullptr, true, owner);
  sigaction(SIGPIPE, &before, nullptr);
  if (client == nullptr) Fail(ErrorCode::Io, "libmosquitto cannot start: {}", SystemErrorText());
  return client;
}

// One message is under way at a time, which keeps the order across reconnections.
class Mqtt final : public Courier {
 public:
  Mqtt(const Broker& broker, Connection::Control& control) : control_(control) {
    mosquitto* client = client_.get();
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, broker.version5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_callback_set(client,
                                   [](mosquitto*, void* self, int code) { static_cast<Mqtt*>(self)->answer_ = code; });
    mosquitto_publish_v5_callback_set(client, [](mosquitto*, void* self, int, int code, const mosquitto_property*) {
      static_cast<Mqtt*>(self)->answer_ = code;
    });
    // Only its log tells what is wrong with a certificate.
    mosquitto_log_callback_set(client, [](mosquitto*, void* self, int level, const char* text) {
      std::string& detail = static_cast<Mqtt*>(self)->detail_;
      if (level == MOSQ_LOG_ERR && detail.empty()) detail = text;
    });
    const Url& url = broker.url;
    if (!url.username.empty()) {
      Check(mosquitto_username_pw_set(client, url.username.c_str(),
                                      url.password.empty() ? nullptr : url.password.c_str()));
    }
    if (url.scheme == "mqtts") {
      Check(broker.caFile.empty()
                ? mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1)
                : mosquitto_tls_set(client, broker.caFile.c_str(), nullptr, nullptr, nullptr, nullptr));
    }
    // The asynchronous call would try only the first of a name's addresses.
    Check(mosquitto_connect(client, broker.host.c_str(), broker.port, kKeepAliveSeconds));
    const int status = AwaitAnswer();
    if (const int code = answer_.value_or(0); code != 0) {
      Fail(ErrorCode::Io, "{}",
           code >= MQTT_RC_UNSPECIFIED ? mosquitto_reason_string(code) : mosquitto_connack_string(code));
    }
    Check(status);
  }

  ~Mqtt() override { mosquitto_disconnect(client_.get()); }

  Receipt Send(const Message& message) override {
    using enum Receipt::Kind;
    KeepAlive();
    const int sent = mosquitto_publish(client_.get(), nullptr, message.topic.c_str(),
                                       static_cast<int>(message.body.size()), message.body.data(), 1, false);
    if (sent == MOSQ_ERR_OVERSIZE_PACKET) return {Refused, "it is larger than the broker allows"};
    Check(sent);
    const int status = AwaitAnswer();
    // To hang up is the only way in which MQTT 3.1.1 can refuse.
    if (!answer_) return {Failed, Explained(status)};
    const int code = *answer_;
    if (code < MQTT_RC_UNSPECIFIED) return {};
    const bool final = code == MQTT_RC_NOT_AUTHORIZED || code == MQTT_RC_TOPIC_NAME_INVALID ||
                       code == MQTT_RC_PACKET_TOO_LARGE || code == MQTT_RC_PAYLOAD_FORMAT_INVALID;
    return {final ? Refused : Failed, mosquitto_reason_string(code)};
  }

  void KeepAlive() override { Check(Step(0)); }

 private:
  // mosquitto_loop uses select, which cannot take the high descriptors of a run with many cameras.
  int Step(int milliseconds) {
    mosquitto* client = client_.get();
    pollfd socket{mosquitto_socket(client), static_cast<short>(POLLIN | (mosquitto_want_write(client) ? POLLOUT : 0)),
                  0};
    if (socket.fd < 0) return MOSQ_ERR_CONN_LOST;
    poll(&socket, 1, milliseconds);
    int status = mosquitto_loop_read(client, 1);
    if (status == MOSQ_ERR_SUCCESS) status = mosquitto_loop_write(client, 1);
    return status == MOSQ_ERR_SUCCESS ? mosquitto_loop_misc(client) : status;
  }

  int AwaitAnswer() {
    answer_.reset();
    control_.Allow(kAnswerSeconds, "no answer within");
    while (!answer_) {
      if (const int status = Step(kPollMilliseconds); status != MOSQ_ERR_SUCCESS) return status;
      if (!answer_ && Connection::Control::Interrupt(&control_) != 0) control_.ThrowIfInterrupted();
    }
    return MOSQ_ERR_SUCCESS;
  }

  std::string Explained(int status) const { return detail_.empty() ? mosquitto_strerror(status) : detail_; }

  void Check(int status) const {
    if (status != MOSQ_ERR_SUCCESS) throw Error(ErrorCode::Io, Explained(status));
  }

  Connection::Control& control_;
  std::optional<int> answer_;
  std::string detail_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_{NewClient(this), &mosquitto_destroy};
};

}  // namespace

std::string MqttTopic(std::string_view pattern, std::string_view source, std::string_view type) {
  std::string topic;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.starts_with('{') ? rest.find('}') + 1 : rest.find('{'));
    if (rest.starts_with('{') && part != "{source}" && part != "{type}") {
      Fail(ErrorCode::InvalidArgument, "the topic '{}' can hold only the placeholders {{source}} and {{type}}",
           pattern);
    }
    topic += part == "{source}" ? AsOneLevel(source) : part == "{type}" ? AsOneLevel(type) : std::string(part);
    rest.remove_prefix(part.size());
  }
  if (topic.empty() || !IsMqttText(topic) || mosquitto_pub_topic_check(topic.c_str()) != MOSQ_ERR_SUCCESS) {
    Fail(ErrorCode::InvalidArgument, "'topic' must be UTF-8 text with no '+', '#' or control character, not '{}'",
         pattern);
  }
  return topic;
}

Courier::Maker MqttCouriers(const Server& server, bool version5) {
  const Url& url = server.url;
  const size_t colon = url.host.find(':', url.host.starts_with('[') ? url.host.find(']') : 0);
  std::string host = url.host.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::string port = colon != std::string::npos ? url.host.substr(colon + 1)
                           : url.scheme == "mqtts"    ? "8883"
                                                      : "1883";
  const double number = port.find_first_not_of("0123456789") == std::string::npos ? ParseNumber(port).value_or(0) : 0;
  if ((url.scheme != "mqtt" && url.scheme != "mqtts") || host.empty() ||
      host.find_first_of(" [{") != std::string::npos || number < 1 || number > 65535 || url.path.size() > 1) {
    Fail(ErrorCode::InvalidArgument, "'url' must have the form mqtt://HOST[:PORT] or mqtts://HOST[:PORT]");
  }
  if (url.username.empty() && !url.password.empty()) Fail(ErrorCode::InvalidArgument, "a password needs a 'username'");
  return [broker = Broker{server, host, static_cast<int>(number), version5}](Connection::Control& control) {
    return std::make_unique<Mqtt>(broker, control);
  };
}

}  // namespace MxBase
