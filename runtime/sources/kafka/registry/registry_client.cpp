#include "sources/kafka/registry/registry_client.hpp"

#include <fmt/core.h>
#include <httplib.h>
#include <openssl/x509.h>

#include <cctype>
#include <chrono>
#include <set>
#include <string_view>
#include <utility>

#include "clients/common/abandonable.hpp"
#include "formats/json/json.hpp"
#include "support/error.hpp"

namespace rh::kafka {
namespace {

constexpr std::chrono::seconds longest_silence(5);
constexpr std::chrono::seconds longest_answer(20);
constexpr std::size_t most_answer_bytes = std::size_t{32} << 20;
constexpr std::size_t most_references = 1'000;
constexpr std::size_t answer_nesting = 32;

std::string url_escaped(std::string_view text) {
    std::string escaped;
    for (const unsigned char byte : text) {
        const bool is_plain = std::isalnum(byte) != 0 || byte == '-' || byte == '.' || byte == '_';
        escaped += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return escaped;
}

/// The requests for one schema. No message quotes the body of an error, since a proxy can echo the login there.
class Fetch {
public:
    Fetch(const RegistrySettings& registry, std::uint32_t id)
        : registry_(registry), id_(id), http_(registry.origin, registry.cert_file, registry.key_file) {
        if (!http_.is_valid()) {
            fail_usage(registry.place, "the registry's `cert_file` and `key_file` cannot be loaded",
                       "give a certificate and its key as PEM files, with no passphrase");
        }
        http_.set_connection_timeout(longest_silence);
        http_.set_read_timeout(longest_silence);
        http_.set_write_timeout(longest_silence);
        http_.set_url_encode(false);
        if (!registry.username.empty()) http_.set_basic_auth(registry.username, registry.password);
        if (!registry.ca_file.empty()) http_.set_ca_cert_path(registry.ca_file);
    }

    std::vector<std::string> run() {
        take(fmt::format("/schemas/ids/{}", id_), fmt::format("schema {}", id_));
        return std::move(texts_);
    }

private:
    void take(const std::string& path, const std::string& subject) {
        JsonParser parser(answer_nesting);
        const Json* const answer = parser.parse_copy(get(path, subject));
        if (answer == nullptr || !(*answer)["schema"].is_string()) {
            stop(fmt::format("answers the request for {} with something else", subject), advice_on_url);
        }
        if (const std::string_view type = (*answer)["schemaType"].scalar(); !type.empty() && type != "AVRO") {
            const char* const language = type == "PROTOBUF" ? "Protobuf" : type == "JSON" ? "JSON Schema" : "not Avro";
            stop(fmt::format("says that {} is {}, which rowhook does not read", subject, language),
                 "have the connector write Avro, or JSON with org.apache.kafka.connect.json.JsonConverter");
        }
        for (const Json& reference : (*answer)["references"]) {
            const std::string_view name = reference["subject"].scalar();
            const std::int64_t version = reference["version"].number();
            // Old messages still need a version that has since been deleted.
            const std::string next = fmt::format("/subjects/{}/versions/{}?deleted=true", url_escaped(name), version);
            if (!asked_.insert(next).second) continue;
            if (asked_.size() > most_references)
                stop(fmt::format("has over {} references behind schema {}", most_references, id_), "flatten it");
            take(next, fmt::format("version {} of {}, which schema {} refers to", version, name, id_));
        }
        texts_.emplace_back((*answer)["schema"].text);
    }

    std::string get(const std::string& path, const std::string& subject) {
        const auto deadline = std::chrono::steady_clock::now() + longest_answer;
        std::string body;
        const httplib::Headers headers{{"Accept", "application/vnd.schemaregistry.v1+json, application/json"}};
        const httplib::Result result =
            http_.Get(registry_.path + path, headers, [&](const char* bytes, std::size_t size) {
                body.append(bytes, size);
                return (received_ += size) <= most_answer_bytes && std::chrono::steady_clock::now() < deadline;
            });
        if (received_ > most_answer_bytes)
            stop(fmt::format("sends over {} bytes for schema {}", most_answer_bytes, id_), advice_on_url);
        if (!result) fail_to_connect(result.error());
        if (result->status != 200) fail_by_status(result->status, subject);
        return body;
    }

    [[noreturn]] void fail_to_connect(httplib::Error error) const {
        switch (error) {
            case httplib::Error::SSLLoadingCerts:
                fail_usage(registry_.place, "the registry's `ca_file` cannot be loaded", "give a PEM file");
            case httplib::Error::SSLServerVerification: {
                const long verdict = http_.get_openssl_verify_result();
                stop(fmt::format(
                         "has a certificate that is not trusted: {}",
                         verdict == X509_V_OK ? "it is for another host" : X509_verify_cert_error_string(verdict)),
                     "name its authority in `registry: {ca_file}`, and in `url` the host that it is for");
            }
            case httplib::Error::SSLConnection:
                wait("does not complete a TLS handshake",
                     "check that it is up, that it serves https, and whether it wants `cert_file` and `key_file`");
            case httplib::Error::Connection:
            case httplib::Error::ConnectionTimeout: wait("cannot be reached", "check that it is up, and its `url`");
            default:
                wait("does not answer",
                     "check that it is up, the scheme of its `url`, and whether it wants `cert_file` and `key_file`");
        }
    }

    [[noreturn]] void fail_by_status(int status, const std::string& subject) const {
        const std::string answer = fmt::format("answers the request for {} with status {}", subject, status);
        if (status >= 500 || status == 408 || status == 429) wait(answer, "see its log");
        if (status == 401 || status == 403) {
            stop(fmt::format("refuses the login, or the right to read {}, with status {}", subject, status),
                 "check `registry: {username, password}`, and that this user may read schemas");
        }
        if (status == 404) {
            stop(fmt::format("has no {}", subject),
                 "check that `registry: {url}` is the one that the topic's producer uses, and that the producer puts "
                 "a four-byte schema id before each message, as Confluent's converter does");
        }
        stop(answer, advice_on_url);
    }

    [[nodiscard]] std::string about(const std::string& finding) const {
        return fmt::format("the schema registry {}{} {}", registry_.origin, registry_.path, finding);
    }
    [[noreturn]] void stop(const std::string& finding, const char* advice) const {
        fail(Fault::Fatal, code::source, about(finding), advice);
    }
    [[noreturn]] void wait(const std::string& finding, const char* advice) const {
        fail(Fault::Transient, code::connection, about(finding), advice);
    }

    static constexpr const char* advice_on_url =
        "set `registry: {url}` to where Confluent's interface is served; no redirect is followed";

    const RegistrySettings& registry_;
    std::uint32_t id_;
    httplib::Client http_;
    std::set<std::string> asked_;
    std::size_t received_ = 0;
    std::vector<std::string> texts_;
};

}  // namespace

std::vector<std::string> fetch_schema(const RegistrySettings& registry, std::uint32_t id) {
    auto texts = clients::call_abandonably([registry, id] { return Fetch(registry, id).run(); });
    if (!texts) {
        fail(Fault::Transient, code::connection,
             fmt::format("the schema registry {}{} has not answered", registry.origin, registry.path),
             "check that it is up");
    }
    return std::move(*texts);
}

}  // namespace rh::kafka
