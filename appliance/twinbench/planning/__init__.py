"""From a plan and a survey of a host to a proposal. Nothing here builds or boots."""
