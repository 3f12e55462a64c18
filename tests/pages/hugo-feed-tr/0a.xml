<?xml version="1.0" encoding="utf-8" standalone="yes"?>
<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom">
  <channel>
    <title>Sefer saatleri on Ada Vapuru</title>
    <link>https://vapur.example/</link>
    <description>Recent content in Sefer saatleri on Ada Vapuru</description>
    <generator>Hugo -- gohugo.io</generator>
    <language>tr</language><atom:link href="https://vapur.example/index.xml" rel="self" type="application/rss+xml" />
    <item>
      <title>Eski liman</title>
      <link>https://vapur.example/iskele-3/</link>
      <pubDate>Fri, 11 Jun 2027 00:00:00 +0300</pubDate>
      
      <guid>https://vapur.example/iskele-3/</guid>
      <description>Eski liman her gün açıktır. Bilet 43,50 TL.</description>
    </item>
    
    <item>
      <title>Fener iskelesi</title>
      <link>https://vapur.example/iskele-2/</link>
      <pubDate>Tue, 11 May 2027 00:00:00 +0300</pubDate>
      
      <guid>https://vapur.example/iskele-2/</guid>
      <description>Fener iskelesi her gün açıktır. Bilet 42,50 TL.</description>
    </item>
    
    <item>
      <title>Çarşı iskelesi</title>
      <link>https://vapur.example/iskele-1/</link>
      <pubDate>Sun, 11 Apr 2027 00:00:00 +0300</pubDate>
      
      <guid>https://vapur.example/iskele-1/</guid>
      <description>Çarşı iskelesi her gün açıktır. Bilet 41,50 TL.</description>
    </item>
    
    <item>
      <title>Kuzey iskelesi</title>
      <link>https://vapur.example/iskele-0/</link>
      <pubDate>Thu, 11 Mar 2027 00:00:00 +0300</pubDate>
      
      <guid>https://vapur.example/iskele-0/</guid>
      <description>Kuzey iskelesi her gün açıktır. Bilet 40,50 TL.</description>
    </item>
    
  </channel>
</rss>
