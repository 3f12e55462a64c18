<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "http://www.w3.org/TR/xhtml1/DTD/xhtml1-strict.dtd">
<html xmlns="http://www.w3.org/1999/xhtml">
  <head>
    <meta http-equiv="Content-Type" content="text/html; charset=UTF-8" />
    <title>Icecast Streaming Media Server</title>
    <link rel="stylesheet" type="text/css" href="style.css" />
    <meta name="viewport" content="width=device-width, initial-scale=1.0, user-scalable=yes" />
  </head>
  <body><h1 id="header">Icecast2 Status</h1><div id="menu"><ul><li><a href="admin/">Administration</a></li><li><a href="status.xsl">Server Status</a></li><li><a href="server_version.xsl">Version</a></li></ul></div>
	<!-- WARNING:
	 DO NOT ATTEMPT TO PARSE ICECAST HTML OUTPUT!
	 The web interface may change completely between releases.
	 If you have a need for automatic processing of server data,
	 please read the appropriate documentation. Latest docs:
	 https://icecast.org/docs/icecast-latest/icecast2_stats.html
	-->
	<div class="roundbox"><div class="mounthead"><h3 class="mount">Mount Point /live</h3><div class="right"><ul class="mountlist"><li><a class="play" href="/live.m3u">M3U</a></li><li><a class="play" href="/live.xspf">XSPF</a></li></ul></div></div><div class="mountcont"><table class="yellowkeys"><tbody><tr><td>Stream Name:</td><td>Harbour radio</td></tr><tr><td>Stream Description:</td><td>Shipping forecast daily at 10:30</td></tr><tr><td>Content Type:</td><td>audio/mpeg</td></tr><tr><td>Stream started:</td><td class="streamstats">Tue, 02 Feb 2027 10:12:12 +0000</td></tr><tr><td>Bitrate:</td><td class="streamstats">128</td></tr><tr><td>Listeners (current):</td><td class="streamstats">1</td></tr><tr><td>Listeners (peak):</td><td class="streamstats">4</td></tr><tr><td>Genre:</td><td class="streamstats">various</td></tr><tr><td>Currently playing:</td><td class="streamstats"></td></tr></tbody></table></div></div><div id="footer">
		Support icecast development at <a href="https://www.icecast.org/">www.icecast.org</a></div></body>
</html>
