"""Which elements and attributes only say how a page looks? None runs, fetches or changes how markup is parsed."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


VOID = _words("br col hr img input wbr")
ELEMENTS = VOID | _words(
    """a abbr acronym address article aside b bdi bdo big blockquote body button canvas caption center cite code
    colgroup data dd del details dfn dialog dir div dl dt em fieldset figcaption figure font footer form h1 h2 h3 h4 h5
    h6 header hgroup html i ins kbd label legend li main mark menu meter nav nobr ol optgroup option output p picture
    pre progress q rb rp rt ruby s samp search section select small span strike strong sub summary sup table tbody td
    textarea tfoot th thead time tr tt u ul var
    svg circle clippath defs ellipse foreignobject g line lineargradient marker mask path pattern polygon polyline
    radialgradient rect stop symbol text textpath tspan use
    math merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow ms mspace msqrt mstyle msub
    msubsup msup mtable mtd mtext mtr munder munderover semantics"""
)
LEFT_OUT = _words(
    """annotation annotation-xml area base datalist desc head link meta metadata noembed noframes param script source
    style template title track"""
)
"""With all that they hold."""
BOXED = _words("applet audio embed fencedframe frame iframe img object video")
"""Each is shown as an image, or as a grey box."""
RENAMED = {"frameset": "body", "listing": "pre", "marquee": "div", "plaintext": "pre", "xmp": "pre"}

ATTRIBUTES = _words(
    """align alink alt bgcolor border cellpadding cellspacing checked class clear color cols colspan datetime dir
    disabled face frame headers height hidden high hspace id label lang link low max min multiple noshade nowrap open
    optimum placeholder popover reversed role rows rowspan rules scope selected size span start text title type valign
    value vlink vspace width wrap
    clip-rule clippathunits cx cy d display dominant-baseline dx dy fill-opacity fill-rule font-family font-size
    font-weight fx fy gradienttransform gradientunits maskunits mathvariant offset opacity patternunits points
    preserveaspectratio r rx ry stop-color stop-opacity stroke-dasharray stroke-dashoffset stroke-linecap
    stroke-linejoin stroke-miterlimit stroke-opacity stroke-width text-anchor transform viewbox visibility x x1 x2 y y1
    y2"""
)
STYLING = _words("clip-path fill marker-end marker-mid marker-start mask stroke style")
"""Their values are CSS."""
