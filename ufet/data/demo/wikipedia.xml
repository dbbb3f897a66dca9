<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Sample</sitename>
    <case>first-letter</case>
  </siteinfo>
  <page>
    <title>Paris</title>
    <ns>0</ns>
    <id>1</id>
    <revision>
      <id>1001</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox settlement
| name = Paris
| country = [[France]]
}}
[[File:Paris.jpg|thumb|300px|A picture of Paris]]
'''Paris''' is the capital and largest city of [[France]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; The [[Seine]] runs through its centre. Millions of visitors come each year to see the [[Louvre]] and the [[Eiffel Tower]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>France</title>
    <ns>0</ns>
    <id>2</id>
    <revision>
      <id>1002</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox country
| name = France
| capital = [[Paris]]
}}
'''France''' is a country in western Europe. Its government sits in [[Paris]]. It shares borders with [[Germany]] and [[Italy]], and the [[Alps]] rise in its south-east.</text>
    </revision>
  </page>
  <page>
    <title>Seine</title>
    <ns>0</ns>
    <id>3</id>
    <revision>
      <id>1003</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox river
| name = Seine
| country = [[France]]
}}
The '''Seine''' is a river in northern [[France]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It passes through [[Paris]] on its way to the sea. [[Claude Monet]] painted it many times.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Louvre</title>
    <ns>0</ns>
    <id>4</id>
    <revision>
      <id>1004</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox museum
| name = Louvre
| location = [[Paris]]
}}
The '''Louvre''' is an art museum in [[Paris]]. It stands on the right bank of the [[Seine]]. Its best-known work is the ''[[Mona Lisa]]''.</text>
    </revision>
  </page>
  <page>
    <title>Eiffel Tower</title>
    <ns>0</ns>
    <id>5</id>
    <revision>
      <id>1005</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox building
| name = Eiffel Tower
| completed = 1889
}}
The '''Eiffel Tower''' is an iron tower in [[Paris]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It was finished in 1889 beside the [[Seine]]. No structure in [[France]] was taller at the time.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Mona Lisa</title>
    <ns>0</ns>
    <id>6</id>
    <revision>
      <id>1006</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox artwork
| name = Mona Lisa
| artist = [[Leonardo da Vinci]]
}}
The '''''Mona Lisa''''' is a painting by [[Leonardo da Vinci]]. A workman stole it from the [[Louvre]] in 1911. It was recovered in [[Florence]] two years later.</text>
    </revision>
  </page>
  <page>
    <title>Leonardo da Vinci</title>
    <ns>0</ns>
    <id>7</id>
    <revision>
      <id>1007</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox person
| name = Leonardo da Vinci
| birth_date = 1452
}}
[[File:Leonardo da Vinci.jpg|thumb|300px|A picture of Leonardo da Vinci]]
'''Leonardo da Vinci''' (1452–1519) was an Italian painter, engineer and scientist.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He trained in [[Florence]] and died in [[France]]. He worked on the ''[[Mona Lisa]]'' for many years.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Florence</title>
    <ns>0</ns>
    <id>8</id>
    <revision>
      <id>1008</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox settlement
| name = Florence
| country = [[Italy]]
}}
'''Florence''' is a city in central [[Italy]]. The young [[Leonardo da Vinci]] learned his trade there. [[Galileo Galilei]] spent his last years just outside it.</text>
    </revision>
  </page>
  <page>
    <title>Italy</title>
    <ns>0</ns>
    <id>9</id>
    <revision>
      <id>1009</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox country
| name = Italy
| capital = [[Rome]]
}}
'''Italy''' is a country in southern Europe.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; Its parliament meets in [[Rome]]. Its territory reaches from the [[Alps]] to [[Sicily]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Rome</title>
    <ns>0</ns>
    <id>10</id>
    <revision>
      <id>1010</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox settlement
| name = Rome
| country = [[Italy]]
}}
'''Rome''' is the capital city of [[Italy]]. [[Julius Caesar]] was killed there in 44 BC. [[Galileo Galilei|Galileo]] stood trial in the city in 1633.</text>
    </revision>
  </page>
  <page>
    <title>Sicily</title>
    <ns>0</ns>
    <id>11</id>
    <revision>
      <id>1011</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox island
| name = Sicily
| country = [[Italy]]
}}
'''Sicily''' is the largest island in the Mediterranean Sea.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; A narrow strait divides it from the rest of [[Italy]]. [[Mount Etna]] towers over its east coast.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Mount Etna</title>
    <ns>0</ns>
    <id>12</id>
    <revision>
      <id>1012</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox mountain
| name = Mount Etna
| location = [[Sicily]]
}}
'''Mount Etna''' is an active volcano on [[Sicily]]. It is the highest peak in [[Italy]] south of the [[Alps]].</text>
    </revision>
  </page>
  <page>
    <title>Alps</title>
    <ns>0</ns>
    <id>13</id>
    <revision>
      <id>1013</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox mountain
| name = Alps
| highest = Mont Blanc
}}
[[File:Alps.jpg|thumb|300px|A picture of Alps]]
The '''Alps''' are a mountain range in Europe.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; They cover much of [[Austria]]. [[Napoleon]] led an army across them in 1800.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Julius Caesar</title>
    <ns>0</ns>
    <id>14</id>
    <revision>
      <id>1014</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox person
| name = Julius Caesar
| death_date = 44 BC
}}
'''Julius Caesar''' (100–44 BC) was a Roman general and politician. He bridged the [[Rhine]] and later ruled [[Rome]] as dictator. [[William Shakespeare]] wrote a play about his death.</text>
    </revision>
  </page>
  <page>
    <title>Galileo Galilei</title>
    <ns>0</ns>
    <id>15</id>
    <revision>
      <id>1015</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox scientist
| name = Galileo Galilei
| field = Astronomy
}}
'''Galileo Galilei''' (1564–1642) was an Italian astronomer and physicist.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He saw four moons of [[Jupiter]] through a [[telescope]] in 1610. He then moved to [[Florence]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Jupiter</title>
    <ns>0</ns>
    <id>16</id>
    <revision>
      <id>1016</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox planet
| name = Jupiter
| position = Fifth
}}
'''Jupiter''' is the largest planet in the Solar System. [[Galileo Galilei]] described its biggest moons. [[NASA]] has sent several probes to it.</text>
    </revision>
  </page>
  <page>
    <title>Telescope</title>
    <ns>0</ns>
    <id>17</id>
    <revision>
      <id>1017</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">A '''telescope''' is an instrument that makes distant things look nearer.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; [[Isaac Newton]] built one with a mirror in 1668. Even a small one shows the moons of [[Jupiter]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Isaac Newton</title>
    <ns>0</ns>
    <id>18</id>
    <revision>
      <id>1018</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox scientist
| name = Isaac Newton
| field = Physics
}}
'''Isaac Newton''' was an English mathematician and physicist. He taught at the [[University of Cambridge]]. He later ran the mint in [[London]].</text>
    </revision>
  </page>
  <page>
    <title>University of Cambridge</title>
    <ns>0</ns>
    <id>19</id>
    <revision>
      <id>1019</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox university
| name = University of Cambridge
| country = [[England]]
}}
[[File:University of Cambridge.jpg|thumb|300px|A picture of University of Cambridge]]
The '''University of Cambridge''' is a university in [[England]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; [[Isaac Newton]] and [[Charles Darwin]] both studied there.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Charles Darwin</title>
    <ns>0</ns>
    <id>20</id>
    <revision>
      <id>1020</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox scientist
| name = Charles Darwin
| field = Natural history
}}
'''Charles Darwin''' (1809–1882) was an English naturalist and geologist. He sailed round the world on [[HMS Beagle]]. He is buried in [[London]], close to [[Isaac Newton]].</text>
    </revision>
  </page>
  <page>
    <title>HMS Beagle</title>
    <ns>0</ns>
    <id>21</id>
    <revision>
      <id>1021</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox ship
| name = HMS Beagle
| launched = 1820
}}
'''HMS Beagle''' was a ship of the [[Royal Navy]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; She was launched on the [[Thames]] in 1820. [[Charles Darwin]] joined her second voyage.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Royal Navy</title>
    <ns>0</ns>
    <id>22</id>
    <revision>
      <id>1022</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox military unit
| name = Royal Navy
| type = Navy
}}
The '''Royal Navy''' is the navy of the United Kingdom. It blockaded [[France]] during the wars against [[Napoleon]]. [[Winston Churchill]] was twice its political head.</text>
    </revision>
  </page>
  <page>
    <title>London</title>
    <ns>0</ns>
    <id>23</id>
    <revision>
      <id>1023</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox settlement
| name = London
| country = [[England]]
}}
'''London''' is the capital and largest city of [[England]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It grew up on the [[River Thames]]. The city was heavily bombed during [[World War II]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>England</title>
    <ns>0</ns>
    <id>24</id>
    <revision>
      <id>1024</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox country
| name = England
| capital = [[London]]
}}
'''England''' is a country within the United Kingdom. Its cities include [[London]] and [[Liverpool]]. The rules of [[association football]] were first written down there.</text>
    </revision>
  </page>
  <page>
    <title>River Thames</title>
    <ns>0</ns>
    <id>25</id>
    <revision>
      <id>1025</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox river
| name = River Thames
| country = [[England]]
}}
[[File:River Thames.jpg|thumb|300px|A picture of River Thames]]
The '''River Thames''' is a river in southern [[England]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It is tidal where it flows through [[London]]. [[Claude Monet]] painted its bridges in the fog.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>William Shakespeare</title>
    <ns>0</ns>
    <id>26</id>
    <revision>
      <id>1026</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox writer
| name = William Shakespeare
| birth_date = 1564
}}
'''William Shakespeare''' (1564–1616) was an English playwright, poet and actor. He made his career in [[London]]. He wrote ''[[Hamlet]]'' around 1600.</text>
    </revision>
  </page>
  <page>
    <title>Hamlet</title>
    <ns>0</ns>
    <id>27</id>
    <revision>
      <id>1027</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox play
| name = Hamlet
| writer = [[William Shakespeare]]
}}
'''''Hamlet''''' is a tragedy by [[William Shakespeare]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It is set in Denmark and was first staged in [[England]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Jane Austen</title>
    <ns>0</ns>
    <id>28</id>
    <revision>
      <id>1028</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox writer
| name = Jane Austen
| birth_date = 1775
}}
'''Jane Austen''' (1775–1817) was an English novelist. She lived all her life in southern [[England]]. Readers know her best for ''[[Pride and Prejudice]]''.</text>
    </revision>
  </page>
  <page>
    <title>Pride and Prejudice</title>
    <ns>0</ns>
    <id>29</id>
    <revision>
      <id>1029</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox book
| name = Pride and Prejudice
| author = [[Jane Austen]]
}}
'''''Pride and Prejudice''''' is a novel by [[Jane Austen]].&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It was published in [[London]] in 1813. The [[BBC]] has adapted it for television several times.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>BBC</title>
    <ns>0</ns>
    <id>30</id>
    <revision>
      <id>1030</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox company
| name = BBC
| founded = 1922
}}
The '''BBC''' is a British public broadcaster. It began daily radio programmes from [[London]] in 1922. It carried the wartime speeches of [[Winston Churchill]].</text>
    </revision>
  </page>
  <page>
    <title>Winston Churchill</title>
    <ns>0</ns>
    <id>31</id>
    <revision>
      <id>1031</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox officeholder
| name = Winston Churchill
| office = Prime Minister
}}
[[File:Winston Churchill.jpg|thumb|300px|A picture of Winston Churchill]]
'''Winston Churchill''' (1874–1965) was a British politician, soldier and writer.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He led his country for most of the [[Second World War]]. He refused to make peace with [[Germany]] in 1940.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>World War II</title>
    <ns>0</ns>
    <id>32</id>
    <revision>
      <id>1032</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox military conflict
| name = World War II
| date = 1939–1945
}}
'''World War II''' was a global conflict that lasted from 1939 to 1945. It began in Europe when [[Germany]] invaded Poland. It ended with the surrender of [[Japan]].</text>
    </revision>
  </page>
  <page>
    <title>Germany</title>
    <ns>0</ns>
    <id>33</id>
    <revision>
      <id>1033</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox country
| name = Germany
| capital = [[Berlin]]
}}
'''Germany''' is a country in central Europe.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; Its parliament meets in [[Berlin]]. The [[Rhine]] and the [[Danube]] both flow through it.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Berlin</title>
    <ns>0</ns>
    <id>34</id>
    <revision>
      <id>1034</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox settlement
| name = Berlin
| country = [[Germany]]
}}
'''Berlin''' is the capital and largest city of [[Germany]]. It was divided after [[World War II]]. [[Albert Einstein]] worked there for almost twenty years.</text>
    </revision>
  </page>
  <page>
    <title>Albert Einstein</title>
    <ns>0</ns>
    <id>35</id>
    <revision>
      <id>1035</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox scientist
| name = Albert Einstein
| field = Physics
}}
'''Albert Einstein''' (1879–1955) was a German-born physicist.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He received the [[Nobel Prize]] for 1921. He left [[Germany]] for good when the Nazis rose to power.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Nobel Prize</title>
    <ns>0</ns>
    <id>36</id>
    <revision>
      <id>1036</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox award
| name = Nobel Prize
| first = 1901
}}
The '''Nobel Prize''' is an international award first given in 1901. [[Marie Curie]] won it twice. [[Winston Churchill]] received it for literature.</text>
    </revision>
  </page>
  <page>
    <title>Marie Curie</title>
    <ns>0</ns>
    <id>37</id>
    <revision>
      <id>1037</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox scientist
| name = Marie Curie
| field = Chemistry
}}
[[File:Marie Curie.jpg|thumb|300px|A picture of Marie Curie]]
'''Marie Curie''' (1867–1934) was a Polish-born physicist and chemist.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; She moved to [[Paris]] to study in 1891. She was the first woman to win a [[Nobel Prize]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Rhine</title>
    <ns>0</ns>
    <id>38</id>
    <revision>
      <id>1038</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox river
| name = Rhine
| mouth = North Sea
}}
The '''Rhine''' is a river in western Europe. It rises in the [[Alps]]. For part of its course it separates [[France]] from [[Germany]].</text>
    </revision>
  </page>
  <page>
    <title>Danube</title>
    <ns>0</ns>
    <id>39</id>
    <revision>
      <id>1039</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox river
| name = Danube
| mouth = Black Sea
}}
The '''Danube''' is the second-longest river in Europe.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It starts in [[Germany]] and passes [[Vienna]] on its way east.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Vienna</title>
    <ns>0</ns>
    <id>40</id>
    <revision>
      <id>1040</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox settlement
| name = Vienna
| country = [[Austria]]
}}
'''Vienna''' is the capital and largest city of [[Austria]]. It lies on the [[Danube]]. Both [[Mozart]] and [[Ludwig van Beethoven]] died there.</text>
    </revision>
  </page>
  <page>
    <title>Austria</title>
    <ns>0</ns>
    <id>41</id>
    <revision>
      <id>1041</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox country
| name = Austria
| capital = [[Vienna]]
}}
'''Austria''' is a landlocked country in central Europe.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; About a fifth of its people live in [[Vienna]]. It borders [[Italy]] to the south.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Wolfgang Amadeus Mozart</title>
    <ns>0</ns>
    <id>42</id>
    <revision>
      <id>1042</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox person
| name = Wolfgang Amadeus Mozart
| birth_date = 1756
}}
'''Wolfgang Amadeus Mozart''' (1756–1791) was an Austrian composer and pianist. As a child he performed in [[Paris]] and [[London]]. He wrote more than twenty concertos for the [[piano]].</text>
    </revision>
  </page>
  <page>
    <title>Ludwig van Beethoven</title>
    <ns>0</ns>
    <id>43</id>
    <revision>
      <id>1043</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox person
| name = Ludwig van Beethoven
| birth_date = 1770
}}
[[File:Ludwig van Beethoven.jpg|thumb|300px|A picture of Ludwig van Beethoven]]
'''Ludwig van Beethoven''' (1770–1827) was a German composer and pianist.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He settled in [[Vienna]] in 1792. He once meant to dedicate a symphony to [[Napoleon]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Piano</title>
    <ns>0</ns>
    <id>44</id>
    <revision>
      <id>1044</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox instrument
| name = Piano
| classification = Keyboard
}}
The '''piano''' is a musical instrument with a keyboard. It was invented in [[Florence]] around 1700. [[Ludwig van Beethoven]] wrote thirty-two sonatas for it.</text>
    </revision>
  </page>
  <page>
    <title>Napoleon</title>
    <ns>0</ns>
    <id>45</id>
    <revision>
      <id>1045</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox royalty
| name = Napoleon
| title = Emperor
}}
'''Napoleon''' (1769–1821) was a French general and emperor.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He was crowned in [[Paris]] in 1804. His rule ended after the [[Battle of Waterloo]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Battle of Waterloo</title>
    <ns>0</ns>
    <id>46</id>
    <revision>
      <id>1046</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox military conflict
| name = Battle of Waterloo
| date = 18 June 1815
}}
The '''Battle of Waterloo''' was a battle fought in 1815 in what is now Belgium. British and Prussian armies defeated [[Napoleon]] there. The monarchy was then restored in [[France]].</text>
    </revision>
  </page>
  <page>
    <title>Claude Monet</title>
    <ns>0</ns>
    <id>47</id>
    <revision>
      <id>1047</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox artist
| name = Claude Monet
| movement = Impressionism
}}
'''Claude Monet''' (1840–1926) was a French painter.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He was born in [[Paris]]. He admired and collected prints from [[Japan]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Japan</title>
    <ns>0</ns>
    <id>48</id>
    <revision>
      <id>1048</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox country
| name = Japan
| capital = Tokyo
}}
'''Japan''' is an island country in East Asia. Its economy grew quickly after [[World War II]]. [[Toyota]] is among its largest employers.</text>
    </revision>
  </page>
  <page>
    <title>Toyota</title>
    <ns>0</ns>
    <id>49</id>
    <revision>
      <id>1049</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox company
| name = Toyota
| founded = 1937
}}
[[File:Toyota.jpg|thumb|300px|A picture of Toyota]]
'''Toyota''' is a Japanese company that makes cars.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; It was founded in 1937. It has factories in [[Japan]], [[France]] and [[England]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Liverpool</title>
    <ns>0</ns>
    <id>50</id>
    <revision>
      <id>1050</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox settlement
| name = Liverpool
| country = [[England]]
}}
'''Liverpool''' is a city and port in north-west [[England]]. [[The Beatles]] played their early shows there. Two of its clubs are famous in [[association football]].</text>
    </revision>
  </page>
  <page>
    <title>The Beatles</title>
    <ns>0</ns>
    <id>51</id>
    <revision>
      <id>1051</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox musical artist
| name = The Beatles
| origin = [[Liverpool]]
}}
'''The Beatles''' were an English rock band.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; They formed in [[Liverpool]] in 1960. They often played live for the [[BBC]].

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>Association football</title>
    <ns>0</ns>
    <id>52</id>
    <revision>
      <id>1052</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox sport
| name = Association football
| team = 11 a side
}}
'''Association football''' is a team sport played with a round ball. Its first governing body was founded in [[London]] in 1863. [[Pelé]] is among its most celebrated players.</text>
    </revision>
  </page>
  <page>
    <title>Pelé</title>
    <ns>0</ns>
    <id>53</id>
    <revision>
      <id>1053</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox football biography
| name = Pelé
| position = Forward
}}
'''Pelé''' (1940–2022) was a Brazilian footballer.&lt;ref&gt;{{cite web |title=Sample reference |url=https://example.org/}}&lt;/ref&gt; He won the World Cup three times. He did much to make [[association football]] popular in the United States.

== References ==
{{Reflist}}</text>
    </revision>
  </page>
  <page>
    <title>NASA</title>
    <ns>0</ns>
    <id>54</id>
    <revision>
      <id>1054</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{{Infobox government agency
| name = NASA
| formed = 1958
}}
'''NASA''' is a government agency of the United States that explores space. It landed astronauts on the Moon in 1969. One of its probes entered orbit around [[Jupiter]] in 2016.</text>
    </revision>
  </page>
  <page>
    <title>Thames</title>
    <ns>0</ns>
    <id>55</id>
    <redirect title="River Thames" />
    <revision>
      <id>1055</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">#REDIRECT [[River Thames]]</text>
    </revision>
  </page>
  <page>
    <title>Mozart</title>
    <ns>0</ns>
    <id>56</id>
    <redirect title="Wolfgang Amadeus Mozart" />
    <revision>
      <id>1056</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">#REDIRECT [[Wolfgang Amadeus Mozart]]</text>
    </revision>
  </page>
  <page>
    <title>Second World War</title>
    <ns>0</ns>
    <id>57</id>
    <redirect title="World War II" />
    <revision>
      <id>1057</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">#REDIRECT [[World War II]]</text>
    </revision>
  </page>
  <page>
    <title>Soccer</title>
    <ns>0</ns>
    <id>58</id>
    <redirect title="Association football" />
    <revision>
      <id>1058</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">#REDIRECT [[Association football]]</text>
    </revision>
  </page>
  <page>
    <title>Mercury</title>
    <ns>0</ns>
    <id>59</id>
    <revision>
      <id>1059</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">'''Mercury''' may refer to:
* [[Mercury (planet)]]
* [[Mercury (element)]]

{{disambiguation}}</text>
    </revision>
  </page>
</mediawiki>
