/* Counts line terminators, 64 bytes at a time, so that a message can name a line. */
#include "wcmr/input.h"

#include "wcmr/simd.h"

constexpr size_t LINE_COUNT_READ_SIZE = 128 * KIB;

/* Counts each CR, and each LF that does not follow a CR. `cr_carry` is 1 if the byte before `text`
   is a CR, and otherwise 0. */
static ALWAYS_INLINE uint64_t count_terminators_with(Kernel kernel, Bytes text, uint64_t cr_carry) {
    uint64_t count = 0;
    for (size_t offset = 0; offset < text.size; offset += BLOCK_SIZE) {
        const uint64_t cr = block_match_byte(kernel, text.data + offset, '\r');
        const uint64_t bare_lf =
            block_match_byte(kernel, text.data + offset, '\n') & ~(cr << 1 | cr_carry);
        count += mask_popcount_with(kernel, (cr | bare_lf) & mask_prefix(text.size - offset));
        cr_carry = mask_carry_out(cr);
    }
    return count;
}
COMPILE_KERNELS(uint64_t, count_terminators, (Bytes text, uint64_t cr_carry), text, cr_carry);

void line_counter_add(LineCounter *counter, Bytes text) {
    if (text.size == 0)
        return;
    counter->terminator_count += count_terminators[active_kernel](text, counter->is_after_cr);
    counter->is_after_cr = text.data[text.size - 1] == '\r';
}

void line_counter_add_file(LineCounter *counter, File file, uint64_t start, uint64_t end) {
    Buffer buffer = {};
    buffer_reserve(&buffer, LINE_COUNT_READ_SIZE);
    for (; start < end; start += buffer.size) {
        buffer.size = size_min(end - start, LINE_COUNT_READ_SIZE);
        file_read_at(file, buffer.data, buffer.size, start);
        line_counter_add(counter, buffer_as_bytes(&buffer));
    }
    buffer_free(&buffer);
}
