"""Works out when each API object came, changed and went. It knows neither git nor the site."""
