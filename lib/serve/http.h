// An HTTP server for GET requests, on libmicrohttpd.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

struct MHD_Daemon;  // NOLINT(readability-identifier-naming): the library's name.

namespace spt {

struct HttpRequest {
  std::string path;
  std::string host;  ///< The Host header, which has been checked.
  /// A parameter of the query, decoded, or an empty text.
  std::function<std::string(const char* name)> parameter;
  /// Whether the client has hung up, or the server is stopping.
  std::function<bool()> is_dropped;
};

struct HttpResponse {
  unsigned status = 200;
  const char* type = "text/plain; charset=utf-8";
  std::string body{};
};

/// It serves from its construction to its destruction, on a thread for each connection.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  /// An empty `host` is this machine's loopback. `handler` does not throw.
  HttpServer(const std::string& host, std::optional<int> port, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  const std::string& address() const { return address_; }

 private:
  friend struct HttpCallbacks;
  bool is_own_host(const std::string& header) const;

  std::string host_;
  Handler handler_;
  std::atomic<bool> is_stopping_ = false;
  MHD_Daemon* daemon_ = nullptr;
  std::string address_;
};

}  // namespace spt
