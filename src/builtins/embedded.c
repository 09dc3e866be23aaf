// Holds the archive of built-ins, which compiler/library/archive.h describes.
alignas(16) const unsigned char weft_builtins_archive[] = {
#embed WEFT_ARCHIVE
};
