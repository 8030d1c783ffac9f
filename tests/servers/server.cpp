#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>

#include "servers/servers.hpp"

namespace servers {
namespace {

int free_port() {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    auto* const general = reinterpret_cast<sockaddr*>(&address);
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool found = bind(probe, general, size) == 0 && getsockname(probe, general, &size) == 0;
    close(probe);
    if (!found) throw std::runtime_error("no free port on loopback");
    return ntohs(address.sin_port);
}

}  // namespace

std::string Database::query(const std::string& sql) const {
    return server->query(name, sql);
}

Server::~Server() {
    kill();
}

Database Server::create_database() {
    const std::string name = "test" + std::to_string(++databases_);
    query(manner_.first_database, "CREATE DATABASE " + name);
    return {this, name, url_of(name)};
}

std::string Server::url_of(const std::string& database) const {
    return manner_.scheme + "://" + user + ":" + password + "@127.0.0.1:" + std::to_string(port_) + "/" + database;
}

void Server::prepare_with(const std::vector<std::string>& command) const {
    const harness::Finished finished = harness::run(command, {.folder = folder_.folder()});
    if (finished.status == 0) return;
    throw std::runtime_error("cannot set up a " + manner_.scheme + " server (status " +
                             std::to_string(finished.status) + "); is it installed?\n" + finished.out + finished.err);
}

std::optional<std::string> Server::try_start() {
    process_ = std::make_unique<harness::Process>(command(), harness::Launch{.folder = folder_.folder()});
    bool answers = false;
    harness::eventually([&] {
        if (!process_->is_running()) return true;
        // Until the server says that it listens, the port could be someone else's.
        if (process_->err_so_far().find("ready ") == std::string::npos) return false;
        try {
            answers = query(manner_.first_database, "SELECT 1") == "1";
        } catch (const std::runtime_error&) {
            return false;
        }
        return answers;
    });
    if (answers) return std::nullopt;
    const std::string output = process_->err_so_far();
    kill();
    return output;
}

void Server::start_first() {
    for (int tries = 1;; ++tries) {
        port_ = free_port();
        const std::optional<std::string> output = try_start();
        if (!output) return;
        if (tries == 3) throw std::runtime_error("the server did not start:\n" + *output);
    }
}

void Server::start() {
    if (process_) return;
    if (const std::optional<std::string> output = try_start()) {
        throw std::runtime_error("the server did not start again:\n" + *output);
    }
}

void Server::end(int signal) {
    if (!process_) return;
    process_->signal(signal);
    process_->wait();
    process_.reset();
}

void Server::stop() {
    end(manner_.stop_signal);
}

void Server::kill() {
    end(manner_.kill_signal);
}

void Server::restart() {
    stop();
    start();
}

}  // namespace servers
