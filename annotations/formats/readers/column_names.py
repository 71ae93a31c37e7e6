"""The roles that a table's columns can have, and the names that people give them."""

import re

ROLES = {
    "ignore": "Leave out",
    "topic": "Topic's id",
    "system": "System",
    "annotator": "Annotator",
    "criterion": "Criterion's name",
    "value": "Value",
    "rating": "Ratings on this criterion",
    "system-rating": "Ratings of this system",
    "annotator-rating": "Ratings by this annotator",
    "rank": "Rank (lowest is best)",
    "summary": "Summary's text",
    "system-text": "Summaries by this system",
    "source": "Source text",
    "document": "Source's id within the topic",
    "reference": "Reference's text",
    "human": "Whether the summary is a reference",
    "title": "Topic's title",
    "query": "Query",
    "language": "Language",
    "budget": "Budget in words",
    "comment": "Comment",
    "remark_kind": "Kind of remark",
    "remark_label": "Remark's label",
    "span_start": "Start of a remark's span",
    "span_end": "End of a remark's span",
    "comparison": "Id shared by the ranks of one comparison",
    "document_title": "Source's title",
    "document_date": "Source's date",
    "system_a": "First system of a pair",
    "system_b": "Second system of a pair",
    "summary_a": "First summary of a pair",
    "summary_b": "Second summary of a pair",
    "winner": "Winner of a pair",
    "study": "Study",
    "origin": "Origin",
    "given_at": "Time",
    "standing": "Standing",
    "repeat": "Number of the repeat",
    "version": "Criterion's version",
    "history": "Earlier values",
}
# Roles that many columns can have, each under its own name.
SPREAD = ("rating", "system-rating", "annotator-rating", "system-text")

# Without case or separators. Where a table has two names of one role, the earlier wins.
ALIASES = {
    "topic": "topic topicid topicname docset docsetid setid cluster clusterid instanceid instance "
    "eventid documentid docid articleid sourceid storyid postid textid inputid dialogueid "
    "productid exampleid sampleid itemid document doc item example sample id task hit",
    "system": "system systemid systemname sys sysid model modelid modelname summarizer "
    "summarizerid summariser peer peerid method algorithm policy generator summaryid",
    "annotator": "annotator annotatorid annotatorname rater raterid ratername workerid worker "
    "judge judgeid assessor assessorid evaluator evaluatorid participant participantid "
    "prolificpid reviewer reviewerid coder labeler labeller respondent respondentid user userid "
    "username",
    "criterion": "criterion criteria criterionname aspect dimension metric axis measure attribute "
    "question",
    "value": "value score rating judgment judgement grade likert label answer response",
    "rank": "rank ranking",
    "summary": "summary summarytext systemsummary generatedsummary modelsummary candidate "
    "hypothesis decoded prediction output systemoutput modeloutput generation completion text",
    "source": "sourcetext source sourcedocument documenttext doctext articletext article src "
    "story dialogue transcript post input context documents reviews prompt",
    "reference": "reference referencesummary referencetext references goldsummary gold ref "
    "highlights target",
    "human": "human ishuman isreference",
    "title": "title topictitle headline",
    "query": "query narrative",
    "language": "language lang",
    "budget": "budget wordbudget wordlimit",
    "comment": "comment comments remark remarks note notes feedback",
    "remark_kind": "remarkkind",
    "remark_label": "remarklabel",
    "span_start": "spanstart",
    "span_end": "spanend",
    "comparison": "comparison comparisonid tuple tupleid",
    "document_title": "documenttitle",
    "document_date": "documentdate",
    "system_a": "systema system1 modela model1 left",
    "system_b": "systemb system2 modelb model2 right",
    "summary_a": "summarya summary1 texta responsea",
    "summary_b": "summaryb summary2 textb responseb",
    "winner": "winner preferred preference choice better",
    "study": "study studyname",
    "origin": "origin",
    "given_at": "givenat timestamp ratedat createdat submittime submittedat datetime time date",
    "standing": "standing",
    "repeat": "repeat",
    "version": "criterionversion",
    "history": "earliervalues",
}
# Exports write these for people to read, and other files hold the same facts.
DERIVED = ("scalemin", "scalemax")
# Beside other columns of numbers, these are computed from them.
STATISTICS = re.compile(r"(mean|average|avg|median|total|sum|sd|std|stdev)(score|rating)?")
# Columns of numbers that are no one's judgment.
NOT_RATINGS = re.compile(
    r"(unnamed|column|level)\d*|index|idx|row|rownumber|no|nr|n|number|order|position|batch|round"
    r"|fold|split|seed|year|age|version|scale(min|max)|temperature|ms|minutes|(\w*(length|seconds"
    r"|duration|time|timems|timespent|timetaken|count|words|tokens|sentences|chars))|(num|n)"
    r"(words|tokens)|\w*(summary|task|hit|assignment|annotation|rating|judgment|session|row|batch"
    r"|pair|run|response|question|uu)id"
)
