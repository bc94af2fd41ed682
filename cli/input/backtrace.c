/* Reads the stacks that debuggers, checkers, the C library and the kernel print. */
#include "input/reader.h"

/* The name that a tool printed, without its arguments, unless it had none to give. */
static void set_hint(struct record *record, const char *at)
{
    if (at[0] != '?' && at[0] != '(')
        record->symbol = (struct word){at, strcspn(at, " (@")};
    record->symbol_offset = SYMRES_UNKNOWN_OFFSET;
}

/* "(MODULE+0xOFFSET)", and perhaps "(BuildId: ID)" after it. */
static bool read_sanitizer_module(const char *text, struct record *record, uint64_t *offset)
{
    const char *id = strstr(text, " (BuildId: ");
    const char *end = id ? id : text + strlen(text);
    const char *open = strstr(text, " (/");
    open = open && open < end ? open + 1 : memrchr(text, '(', (size_t)(end - text));
    if (!open || end[-1] != ')' ||
        !word_symbol_offset(word_between(open + 1, end - 1), &record->module, offset))
        return false;
    if (id && take(&id, " (BuildId: "))
        record->build_id = (struct word){id, strcspn(id, ")")};
    return true;
}

/* "#1  0x00005555555552ad in f () from LIBRARY" is gdb's, which fills the address with zeroes.
 * "#1 0x5588a566219b in f (MODULE+0x119b)" is a sanitizer's. */
static bool read_frame(struct reader *reader, uint64_t number, const char *at)
{
    if (number == 0)
        reader_end_stack(reader);
    struct record record = {SHAPE_SANITIZER, BASIS_RUNTIME, .count = 1, .role = SYMRES_ROLE_CALL,
                            .sampled = true};
    const char *start = at = skip_blanks(at);
    bool has_address = has_hex_prefix(at) && take_hex(&at, &record.address);
    size_t width = (size_t)(at - start);
    uint64_t offset;
    if (read_sanitizer_module(at, &record, &offset)) {
        record.basis = BASIS_LINK;
        record.address = has_address ? record.address : offset;
        record.bias = record.address - offset;
    } else if (!has_address) {
        reader->interrupted = strstr(at, "<signal handler called>") != NULL;
        return false;
    } else if (width == 18 || strstr(at, " ()") || strstr(at, ") at ") || strstr(at, ") from ")) {
        record.shape = SHAPE_GDB;
        record.role =
            number == 0 || reader->interrupted ? SYMRES_ROLE_INSTRUCTION : SYMRES_ROLE_RETURN;
        const char *library = strstr(at, ") from ");
        if (library && take(&library, ") from "))
            record.module = (struct word){library, strlen(library)};
    }
    if (take(&at, " in ") || !has_address)
        set_hint(&record, at);
    reader_add(reader, &record);
    return true;
}

/* "==9==    by 0x1090E9: ??? (in MODULE)". Inlined frames repeat their address. */
static bool read_valgrind(struct reader *reader, struct word line)
{
    const char *at = line.at;
    if (take_word(&at).at[0] != '=')
        at = line.at;
    struct word lead = take_word(&at);
    struct record record = {SHAPE_VALGRIND, BASIS_RUNTIME, .count = 1, .sampled = true};
    if ((!word_is(lead, "at") && !word_is(lead, "by")) || !take(&at, " 0x") ||
        !take_hex(&at, &record.address) || !take(&at, ": "))
        return false;
    if (word_is(lead, "at"))
        reader_end_stack(reader);
    else
        record.role = reader->depth && record.address == reader->last_address ? reader->last_role
                                                                              : SYMRES_ROLE_CALL;
    set_hint(&record, at);
    const char *module = strstr(at, " (in ");
    if (module && take(&module, " (in ") && word_end(line)[-1] == ')')
        record.module = word_between(module, word_end(line) - 1);
    reader_add(reader, &record);
    return true;
}

/* "MODULE(+0x10fe) [0x55d8a14540fe]", "MODULE(main+0x3e)[...]", "MODULE() [...]" or "[...]". */
static bool read_glibc(struct reader *reader, struct word line)
{
    const char *end = word_end(line);
    const char *bracket = end[-1] == ']' ? memrchr(line.at, '[', line.size) : NULL;
    struct record record = {SHAPE_BACKTRACE, BASIS_RUNTIME, .count = 1, .role = SYMRES_ROLE_RETURN,
                            .sampled = true};
    if (!bracket || !has_hex_prefix(bracket + 1) ||
        !word_hex(word_between(bracket + 1, end - 1), &record.address))
        return false;
    const char *start = skip_blanks(line.at);
    for (end = bracket; end > start && end[-1] == ' ';)
        end--;
    const char *open =
        end > start && end[-1] == ')' ? memrchr(start, '(', (size_t)(end - start)) : NULL;
    record.module = word_between(start, open ? open : end);
    if (!open && memchr(start, ' ', record.module.size))
        return false;
    uint64_t offset;
    if (open && open[1] == '+' && word_hex(word_between(open + 2, end - 1), &offset)) {
        record.basis = BASIS_LINK;
        record.bias = record.address - offset;
    } else if (open) {
        word_symbol_offset(word_between(open + 1, end - 1), &record.symbol, &record.symbol_offset);
    }
    reader_add(reader, &record);
    return true;
}

/* "do_exit+0x1a/0x90 [MODULE]", after whatever the log puts first. */
static bool read_oops(struct reader *reader, struct word line)
{
    struct record record = {SHAPE_OOPS, BASIS_SYMBOL, .count = 1, .role = SYMRES_ROLE_RETURN};
    const char *plus = strstr(line.at, "+0x");
    const char *at = plus;
    if (!plus || !take(&at, "+") || !take_hex(&at, &record.symbol_offset) || !take(&at, "/") ||
        !take_hex(&at, &record.symbol_size) || (*at && *at != ' '))
        return false;
    const char *start = plus;
    while (start > line.at && !strchr(" \t:]", start[-1]))
        start--;
    record.symbol = word_between(start, plus);
    if (take(&at, " ["))
        record.module = (struct word){at, strcspn(at, " ]")};
    /* These name the faulting instruction itself. */
    static const char *const exact[] = {"IP: ", "pc : ", "PC is at ", "NIP ", "WARNING: "};
    for (size_t i = 0; i < LENGTH(exact); i++)
        if (memmem(line.at, (size_t)(start - line.at), exact[i], strlen(exact[i])))
            record.role = SYMRES_ROLE_INSTRUCTION;
    if (record.symbol_offset == 0) /* a pointer to the function, found on the stack */
        record.role = SYMRES_ROLE_ANY_BYTE;
    if (record.role == SYMRES_ROLE_INSTRUCTION)
        reader_end_stack(reader);
    if (record.symbol.size)
        reader_add(reader, &record);
    return record.symbol.size > 0;
}

bool backtrace_read_line(struct reader *reader, struct word line)
{
    const char *at = skip_blanks(line.at);
    uint64_t number = 0;
    if (take(&at, "#"))
        return take_decimal(&at, &number) && read_frame(reader, number, at);
    /* Where gdb has stopped, it prints the frame without its number. */
    if (has_hex_prefix(at) && strstr(at, " in ") == at + strlen("0x") + 16 && strstr(at, " ("))
        return read_frame(reader, 0, at);
    return read_valgrind(reader, line) || read_glibc(reader, line) || read_oops(reader, line);
}
