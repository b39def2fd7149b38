/* bool, true and false are built in. */
