#include "lib/serve/http.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <utility>

#include "core/common/error.h"

namespace spt {
namespace {

constexpr unsigned kMostConnections = 256;
constexpr unsigned kIdleSeconds = 60;
constexpr std::size_t kBytesOfAConnection = 32 << 10;  // It bounds the URL and the headers.
constexpr int kUsualPort = 8080;

// Returns a socket that listens, or -1 with errno set.
int listen_on(const std::string& host, int port) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), cat(port).c_str(), &wanted, &found); status != 0)
    throw UsageError("-host ", host, ": ", gai_strerror(status),
                     ". Give an address of this machine");
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  const int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int yes = 1;
  if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
      bind(listener, found->ai_addr, found->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
    return listener;
  const int cause = errno;
  close(listener);
  errno = cause;
  return -1;
}

int port_of(int listener) {
  sockaddr_in6 address{};  // The port has the same place in both families.
  socklen_t size = sizeof address;
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

bool is_address(const std::string& name) {
  in6_addr room{};
  return inet_pton(AF_INET, name.c_str(), &room) == 1 ||
         inet_pton(AF_INET6, name.c_str(), &room) == 1;
}

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

struct HttpCallbacks {
  static HttpResponse answer(HttpServer& server, MHD_Connection* connection, const char* path,
                             std::string_view method) {
    const auto value_of = [=](MHD_ValueKind kind, const char* name) -> std::string {
      const char* value = MHD_lookup_connection_value(connection, kind, name);
      return value != nullptr ? value : "";
    };
    const std::string host = value_of(MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    if (!server.is_own_host(host))
      return {.status = MHD_HTTP_FORBIDDEN,
              .body = "This server does not have that host name. Use the address that it printed"};
    if (method != "GET" && method != "HEAD")
      return {.status = MHD_HTTP_METHOD_NOT_ALLOWED, .body = "Only GET is served"};
    const int socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const auto is_dropped = [&server, socket] {
      pollfd watched = {socket, POLLRDHUP, 0};
      return server.is_stopping_ || poll(&watched, 1, 0) > 0;
    };
    return server.handler_({path, host,
                            [=](const char* name) { return value_of(MHD_GET_ARGUMENT_KIND, name); },
                            is_dropped});
  }

  static MHD_Result on_request(void* server, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               std::size_t* /*body_size*/, void** state) {
    // The first call has only the headers, and answering it would close the connection.
    if (std::string_view(method) == "GET" && std::exchange(*state, server) == nullptr)
      return MHD_YES;
    HttpResponse made = answer(*static_cast<HttpServer*>(server), connection, path, method);
    const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
        MHD_create_response_from_buffer(made.body.size(), made.body.data(), MHD_RESPMEM_MUST_COPY),
        MHD_destroy_response);
    if (!response) return MHD_NO;
    MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE, made.type);
    // The next server on this port may have another map.
    MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response.get(), "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response.get(), "Content-Security-Policy",
                            "default-src 'self'; img-src 'self' data:");
    return MHD_queue_response(connection, made.status, response.get());
  }
};

HttpServer::HttpServer(const std::string& host, std::optional<int> port, Handler handler)
    : host_(host.empty() ? "127.0.0.1" : lower_case(host)), handler_(std::move(handler)) {
  int listener = listen_on(host_, port.value_or(kUsualPort));
  if (listener < 0 && !port) listener = listen_on(host_, 0);
  if (listener < 0) {
    throw IoError("Cannot listen on port ", port.value_or(0), " of ", host_, ": ",
                  std::generic_category().message(errno), ". Choose another -port or -host");
  }
  const std::string name = host_ == "0.0.0.0" || host_ == "::" ? machine_name() : host_;
  address_ = cat("http://", name.find(':') != std::string::npos ? cat('[', name, ']') : name, ':',
                 port_of(listener), '/');
  daemon_ = MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr,
      nullptr, HttpCallbacks::on_request, this, MHD_OPTION_LISTEN_SOCKET, listener,
      MHD_OPTION_CONNECTION_LIMIT, kMostConnections, MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, kBytesOfAConnection, MHD_OPTION_END);
  if (daemon_ == nullptr) throw IoError("Cannot start the server at ", address_);
}

HttpServer::~HttpServer() {
  is_stopping_ = true;
  MHD_stop_daemon(daemon_);
}

// Another site can point its own name at this machine, and its pages could then read the map. It
// cannot do that with a bare address. The port is not compared, since a tunnel may change it.
bool HttpServer::is_own_host(const std::string& header) const {
  const std::size_t end = header.starts_with('[') ? header.find(']') : header.find(':');
  const std::size_t colon = header.find(':', header.starts_with('[') ? end : 0);
  if (header.starts_with('[') &&
      (end == std::string::npos || (end + 1 < header.size() && colon != end + 1)))
    return false;
  if (colon != std::string::npos &&
      header.find_first_not_of("0123456789", colon + 1) != std::string::npos)
    return false;
  const std::string name =
      lower_case(header.starts_with('[') ? header.substr(1, end - 1) : header.substr(0, end));
  if (name == host_ || name == "localhost" || name == "127.0.0.1" || name == "::1") return true;
  return host_ != "127.0.0.1" && (is_address(name) || name == lower_case(machine_name()));
}

}  // namespace spt
