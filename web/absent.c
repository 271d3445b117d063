/* In place of the page, in a build without clang, lld and wasi-libc. */
const unsigned char calculator_page[] = "";
