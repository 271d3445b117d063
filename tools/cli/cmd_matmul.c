#include "cli.h"
occplan_status run_matmul(cli *c){(void)c;return 0;}
