# `make` builds into build/ and installs nothing. README.md lists the other targets.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/^.define SYMRES_VERSION "\(.*\)"/\1/p' include/symres.h)
SONAME := libsymres.so.0

WARNINGS := -Wall -Wextra -Wconversion
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE -Iinclude $(WARNINGS) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)

# BFD's soname changes with every release, so a private copy goes into the library. The BFD that
# relocates other machines' object files is only shared.
ifeq ($(BFD),multiarch)
PRIVATE_LIBS := -l:libiberty.a
SHARED_LIBS := -lbfd-multiarch
else
PRIVATE_LIBS := -l:libbfd.a -l:libiberty.a
SHARED_LIBS := -lsframe
endif
SHARED_LIBS += -lisal -lz -lzstd -llzma -lmd -ldl

LIB_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard lib/*/*.c))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard cli/*.c cli/*/*.c))

all: $(BUILD)/symres $(BUILD)/libsymres.a $(BUILD)/libsymres.so

$(BUILD)/obj/lib/%.o: lib/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Ilib -fPIC -fno-semantic-interposition -MMD -MP -c $< -o $@

$(BUILD)/obj/cli/%.o: cli/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Icli -MMD -MP -c $< -o $@

$(BUILD)/symres: $(CLI_OBJECTS) $(LIB_OBJECTS)
	$(LINK) $^ $(PRIVATE_LIBS) $(SHARED_LIBS) -o $@

# One object in which only symres_* is global, so that a host may link a BFD of its own.
$(BUILD)/libsymres.a: $(LIB_OBJECTS)
	$(CC) -r -nostdlib $(filter -L%,$(LDFLAGS)) $^ $(PRIVATE_LIBS) -o $(BUILD)/obj/symres.o
	$(OBJCOPY) --wildcard --keep-global-symbol='symres_*' $(BUILD)/obj/symres.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/obj/symres.o

$(BUILD)/libsymres.so: $(LIB_OBJECTS) lib/symres.map
	$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,--version-script,lib/symres.map \
	    $(LIB_OBJECTS) $(PRIVATE_LIBS) $(SHARED_LIBS) -o $@
	ln -sf libsymres.so $(BUILD)/$(SONAME)

-include $(LIB_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
