/* kenyon keygen */
#include "cli/command.h"

static outcome run_keygen(const options *given) {
    if (given->operands.count == 0)
        return MISUSE("keygen needs a name for each pair, such as: kenyon keygen server camera");
    for (size_t i = 0; i < given->operands.count; i++) {
        const char *name = given->operands.items[i];
        kn_error error;
        TRY(check(kn_keys_create(name, &error), &error));
        note("wrote the public key %s.key and the secret key %s.key_secret", name, name);
    }
    return DONE;
}

const command keygen_command = {
    .name = "keygen",
    .usage = "NAME...",
    .brief = "generate encryption keys for a server and its clients",
    .description = "Writes a pair of CURVE keys for each name: NAME.key is public, and "
                   "NAME.key_secret is private. They are ZeroMQ certificates, which pyzmq's "
                   "zmq.auth.load_certificate reads. Existing files are never overwritten. For the "
                   "systemd unit, make the pair named server in /etc/kenyon, and give the service "
                   "--key /run/credentials/kenyon.service/server.key_secret.",
    .run = run_keygen,
};
