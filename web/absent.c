/* In place of the page, in a build without clang and lld. */
const unsigned char calculator_page[] = "";
