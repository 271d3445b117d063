/* Headers mention the type, but the page calls no function of it. */
typedef struct json_t json_t;
