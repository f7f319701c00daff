/* What the server and the client library agree on. docs/protocol.md explains it. */
#pragma once

#define DEFAULT_RUNTIME_DIR "/run/frisket"
#define CONTROL_SOCKET_NAME "control.sock"

#define MAX_REQUEST_BYTES (4 << 20)
#define MAX_REPLY_FDS 3

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_NO_SUCH_METHOD = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_FAILED = -32000,
    RPC_NOT_FOUND = -32001,
    RPC_WRONG_GENERATION = -32002,
    RPC_NOT_READY = -32003,
    RPC_BUSY = -32004,
};
