// A native exit that replaces a column with tokens from a service, at one request for each window of changes.
// token_service.py is such a service, and tokenise.test.yaml has the cases.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <map>
#include <rowhook/exit.hpp>
#include <string>
#include <string_view>
#include <utility>

/// One request to a service on this machine: all that is sent, and then all that it answers.
class Request {
public:
    Request() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {}
    ~Request() { ::close(socket_); }
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;

    std::string send(std::uint16_t port, std::string_view bytes) const {
        const timeval patience = {10, 0};
        for (const int way : {SO_SNDTIMEO, SO_RCVTIMEO})
            ::setsockopt(socket_, SOL_SOCKET, way, &patience, sizeof patience);
        const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
        checked(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address));
        while (!bytes.empty()) bytes.remove_prefix(checked(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
        ::shutdown(socket_, SHUT_WR);

        std::string answer;
        char piece[16384];
        while (const std::size_t size = checked(::recv(socket_, piece, sizeof piece, 0))) answer.append(piece, size);
        return answer;
    }

private:
    static std::size_t checked(ssize_t result) {
        if (result < 0) throw rowhook::Error("RHRETRY", "the token service does not answer; start it");
        return static_cast<std::size_t>(result);
    }

    int socket_;
};

class Tokenise : public rowhook::Exit {
public:
    explicit Tokenise(rowhook::Setup& setup)
        : port_(setup.params().get<std::uint16_t>("port")),
          column_(setup.final().column(setup.params().get<std::string>("column"))) {}

    void on_upcoming(rowhook::Upcoming& upcoming) override {
        Tokens wanted;
        for (const rowhook::Call call : upcoming) {
            for (const rowhook::Image image : {call.old_final(), call.final()}) {
                if (image.value(column_).has_value()) wanted.emplace(*image.get<std::string>(column_), "");
            }
        }
        // Only one window's tokens are kept, so memory stays flat.
        tokens_ = fetch(std::move(wanted));
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return replace(call); }
    rowhook::Result before_update(rowhook::Call& call) override { return replace(call); }
    rowhook::Result before_delete(rowhook::Call& call) override { return replace(call); }

private:
    using Tokens = std::map<std::string, std::string>;

    rowhook::Result replace(const rowhook::Call& call) const {
        for (const rowhook::Image image : {call.old_final(), call.final()}) {
            if (!image.value(column_).has_value()) continue;
            const std::string value = *image.get<std::string>(column_);
            // on_upcoming is only a hint, so a change can come without it.
            const auto known = tokens_.find(value);
            image.set(column_, known != tokens_.end() ? known->second : fetch({{value, ""}}).at(value));
        }
        return rowhook::ok();
    }

    /// Each value is sent as its length, a line break and its bytes. Each token comes back as a line.
    Tokens fetch(Tokens wanted) const {
        if (wanted.empty()) return wanted;
        std::string values;
        for (const auto& [value, token] : wanted) values += std::to_string(value.size()) + "\n" + value;
        const std::string answer = Request().send(port_, values);
        std::size_t start = 0;
        for (auto& [value, token] : wanted) {
            const std::size_t end = answer.find('\n', start);
            if (end == std::string::npos) throw rowhook::Error("RHRETRY", "the token service broke off its answer");
            token = answer.substr(start, end - start);
            start = end + 1;
        }
        return wanted;
    }

    std::uint16_t port_;
    rowhook::Column column_;
    Tokens tokens_;
};

ROWHOOK_EXIT(Tokenise)
