"""A page that tries each known way to make a browser run a script or ask for something."""

WAYS = r"""
<meta http-equiv="refresh" content="0;url=@/refresh"><base href="@/base/" target="_top">
<link rel=stylesheet href="@/sheet"><link rel=prefetch href="@/prefetch"><link rel=preconnect href="@">
<link rel=dns-prefetch href="@"><link rel=preload as=image href="@/preload" imagesrcset="@/preloaded 1x">
<link rel=prerender href="@/prerender"><link rel=icon href="@/icon"><link rel=manifest href="@/manifest">
<link rel=modulepreload href="@/module"><script src="@/script"></script>
<script type=speculationrules>{"prefetch":[{"source":"list","urls":["@/speculated"]}]}</script>
<style>@import "@/import"; @import url(@/import2); h1 { color: rgb(1, 2, 3) }</style>
<style>@\69mport "@/escaped-import";</style><style>@import/**/"@/commented-import";</style>
<style>@im\70ort'@/tight';</style><style>@import url(data:text/css,@import%20url%28@/nested%29;);</style>
<style>@font-face { font-family: f; src: url(@/font) } p { font-family: f; cursor: url("@/cursor"), auto }
  body { background: \75 \72 \6c(@/escaped) } h1 { background: U\RL( '@/upper' ) }
  h1::before { content: image-set("@/set" 1x) } h1::after { content: -webkit-image-set('@/webkit' 1x) }
  p { --a: url(@/variable); background: var(--a) } li { list-style: url(\2f relative) }
  ul { background: url(#self) } q::before { content: "\"" url(@/after-quote) } b { background: url(@/a/*b*/) }
  i { mask: url(@/unclosed</style>
<style>a::before { content: "</sty\6c e><img src=@/out-of-style>" }</style>
</head><body background="@/body" onload="fetch('@/onload')">
<h1 id=name data-sw=0 style="border: 7px solid; border-image: url(&quot;@/attribute&quot;)">Harbour</h1>
<p>Dues <b>are</b> <i>paid</i> <q>here</q></p><ul><li>one</li></ul>
<script>document.title = "ran"; fetch("@/inline")</script>
<img src="@/img" srcset="@/srcset 1x" onerror="fetch('@/onerror')"><image src="@/image"><img src=/relative>
<img src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><image href='@/in-data'/></svg>">
<picture><source srcset="@/source"><img alt=picture></picture><input type=image src="@/input">
<video src="@/video" poster="@/poster" autoplay><track default src="@/track"></video><audio src="@/audio"></audio>
<iframe src="@/iframe"></iframe><iframe srcdoc="<img src=@/srcdoc>"></iframe>
<object data="@/object"></object><embed src="@/embed"><table background="@/table"><tr><td background="@/cell">x</table>
<svg onload="fetch('@/svg')"><image href="@/svg-image"/><use href="@/use#a"/><use xlink:href="/use#a"/>
  <filter id=f><feImage href="@/fe"/></filter><rect width=9 height=9 fill="url(@/fill#a)" mask="url(@/mask)"/>
  <a href="#a"><set attributeName=href to="@/set"/><text y=20>drawn</text></a>
  <script href="@/svg-script"></script><foreignObject><img src="@/foreign"></foreignObject></svg>
<svg><style>a { color: red }<img src=@/svg-style></style></svg>
<noscript><p title="</noscript><img src=@/noscript>"></p><img src="@/in-noscript"></noscript>
<math><mtext><table><mglyph><style><!--</style><img title="--&gt;&lt;img src=@/mutation&gt;"></table></mtext></math>
<svg></p><style><a id="</style><img src=@/confusion>"></style></svg>
<div><template shadowrootmode=open><img src="@/shadow"></template></div>
<textarea></textarea x><img src=@/textarea><xmp><img src=@/xmp></xmp><x"><img src=@/name></x">
<a id=link href="@/link" ping="@/ping" target=_top attributionsrc="@/attributed">a link</a>
<a id=code href="javascript:fetch('@/javascript')">code</a>
<form action="@/form"><input type=password autofocus><button id=send formaction="@/formaction">Send</button></form>
<form><math><mtext></form><form><mglyph><style></math><img src=@/nested-forms></style></form>
"""


def fetching_page(origin):
    ways = WAYS.replace("@/", f"{origin}/").replace('"@"', f'"{origin}"')
    return f"<!doctype html><html lang=en manifest={origin}/cache><head><title>Harbour</title>{ways}"
