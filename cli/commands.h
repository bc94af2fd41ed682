/* Each command takes its own name and its arguments, and gives the exit status. */
#ifndef SYMRES_CLI_COMMANDS_H
#define SYMRES_CLI_COMMANDS_H

int explain_command(int count, char **words);
int annotate_command(int count, char **words);
int check_debug_command(int count, char **words);
int index_command(int count, char **words);
int addr2line_command(int count, char **words);
int llvm_symbolizer_command(int count, char **words);

#endif
