/* It leaves the return code blank, and needs none of the other parameters. */
void accept_all(char* return_code) {
    (void)return_code;
}
