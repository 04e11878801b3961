/* gzip_decompress() stays in bounds on any bytes, both as a gzip member and as its DEFLATE data. */
#include "fuzz.h"

#include "input/inflate.h"

/* If the concatenation decompresses, the output must have the size that its last 4 bytes state. */
static void check_decompression(Bytes header, Bytes data, Bytes trailer) {
    Buffer member = {};
    Buffer output = {};
    buffer_reserve(&member, header.size + data.size + trailer.size);
    buffer_append(&member, header.data, header.size);
    buffer_append(&member, data.data, data.size);
    buffer_append(&member, trailer.data, trailer.size);
    if (gzip_decompress(buffer_as_bytes(&member), &output))
        require(memcmp(member.data + member.size - 4, &(uint32_t){(uint32_t)output.size}, 4) == 0);
    buffer_free(&member);
    buffer_free(&output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t header[10] = {0x1F, 0x8B, 8};
    const uint8_t trailer[8] = {[4] = (uint8_t)size, (uint8_t)(size / 16)};
    check_decompression((Bytes){}, (Bytes){data, size}, (Bytes){});
    check_decompression((Bytes){header, sizeof header}, (Bytes){data, size},
                        (Bytes){trailer, sizeof trailer});
    return 0;
}
