"""From the user's files, through slang, to flat lists of variables and processes."""
