#include "handlers/sample/sample_bodies.h"

// clang-format off
#define LINKHARBOR(type, data)                                                                     \
    {"linkharbor", type, "$uuid",                                                                  \
     "{'id':'$id','event':'$type','created_at':'$time','data':{" data "}}"}

#define ANSWERS "'name':'Test visitor','email':'visitor@example.com','message':'Hello, café'"
#define FORM_VALUES "{" ANSWERS "}"

#define LEGALSTACK_FORM(senders)                                                                   \
    {senders, "interface.submitted", "sub_$hex",                                                   \
     "{'event':'$type','interfaceId':'int_example','submissionId':'$id','data':{" ANSWERS          \
     ",'_interfaceId':'int_example','_source':'web','_submittedAt':'$time',"                       \
     "'_ipAddress':'203.0.113.7','_userAgent':'Test browser'},'channel':'web',"                    \
     "'submittedAt':'$time'}"}

#define GIT_REPOSITORY "'repository':{'name':'site','full_name':'example/site'}"

// clang-format on

const struct sample_body sample_bodies[] = {
    LINKHARBOR("page.published",
               "'page_id':1,'version':1,'checksum':'$hex','published_by_user_id':null"),
    LINKHARBOR("form.submitted",
               "'form_id':'form_example','form_name':'Contact','submission_id':'$uuid',"
               "'page_id':1,'block_id':'block_example','submitted_at':'$time',"
               "'values':" FORM_VALUES ",'consent':{'privacy':true}"),
    LINKHARBOR("domain.verified", "'domain_id':'$uuid','hostname':'www.example.com',"
                                  "'verification_method':'dns','status':'verified'"),
    LINKHARBOR("domain.disabled",
               "'domain_id':'$uuid','hostname':'www.example.com','status':'disabled'"),
    LINKHARBOR("webhook.test", "'message':'This is a test delivery.'"),
    {"lobsite", "form.submission", "dlv_$hex",
     "{'type':'$type','id':'sub_$hex','site':'example','form':'contact','data':" FORM_VALUES
     ",'created_at':'$time'}"},
    LEGALSTACK_FORM("legalstack-legacy"),
    {"legalstack", "task.created", "evt_$hex",
     "{'id':'$id','type':'$type','teamId':'team_example','timestamp':'$time','data':{"
     "'taskId':'task_$hex','teamId':'team_example','data':{'title':'A test task'}}}"},
    LEGALSTACK_FORM("legalstack"),

    {"bitbucket", "repo:push", "$uuid",
     "{'actor':{'display_name':'Test user'}," GIT_REPOSITORY ",'push':{'changes':[{'new':{"
     "'type':'branch','name':'main','target':{'hash':'$hex$hex','date':'$time'}}}]}}"},
    {"calcom", "BOOKING_CREATED", "$uuid",
     "{'triggerEvent':'$type','createdAt':'$time','payload':{'uid':'$hex','title':'A test booking',"
     "'startTime':'$time','attendees':[{'name':'Test visitor','email':'visitor@example.com'}]}}"},
    {"calendly", "invitee.created", "$uuid",
     "{'event':'$type','created_at':'$time','payload':{'name':'Test visitor',"
     "'email':'visitor@example.com','status':'active','uri':'https://example.com/invitees/$id'}}"},
    {"discord", "APPLICATION_AUTHORIZED", "$hex",
     "{'version':1,'application_id':'$number','type':1,'event':{'type':'$type',"
     "'timestamp':'$time','data':{'user':{'id':'$number','username':'test'}}}}"},
    {"dropbox", "", "$hex", "{'list_folder':{'accounts':['dbid:$hex']},'delta':{'users':[1]}}"},
    {"@(gitea|github)", "push", "$uuid",
     "{'ref':'refs/heads/main','after':'$hex$hex','commits':[{'id':'$hex$hex',"
     "'message':'A test commit','timestamp':'$time'}]," GIT_REPOSITORY
     ",'sender':{'login':'test'}}"},
    {"@(gitea|github)", "pull_request", "$uuid",
     "{'action':'opened','number':1,'pull_request':{'id':$number,'title':'A test pull request',"
     "'state':'open','base':{'ref':'main'}}," GIT_REPOSITORY ",'sender':{'login':'test'}}"},
    {"@(gitea|github)", "issues", "$uuid",
     "{'action':'opened','issue':{'id':$number,'number':1,'title':'A test issue','state':'open'}"
     "," GIT_REPOSITORY ",'sender':{'login':'test'}}"},
    {"github", "ping", "$uuid",
     "{'zen':'This is a test delivery.','hook_id':$number," GIT_REPOSITORY "}"},
    {"gitlab?(-token)", "push", "$uuid",
     "{'object_kind':'$type','ref':'refs/heads/main','after':'$hex$hex','user_username':'test',"
     "'project':{'name':'site','path_with_namespace':'example/site'},'total_commits_count':1}"},
    {"hubspot", "contact.creation", "$hex",
     "[{'eventId':$number,'subscriptionId':1,'portalId':1,'appId':1,'occurredAt':$ms,"
     "'subscriptionType':'$type','attemptNumber':0,'objectId':$number,'changeSource':'CRM'}]"},
    {"lemonsqueezy", "order_created", "$uuid",
     "{'meta':{'event_name':'$type'},'data':{'type':'orders','id':'$number','attributes':{"
     "'identifier':'$id','user_email':'visitor@example.com','currency':'USD','total':1999,"
     "'status':'paid','created_at':'$time'}}}"},
    {"linear", "Issue.create", "$uuid",
     "{'action':'$action','type':'$object','createdAt':'$time','data':{'id':'$uuid',"
     "'title':'A test issue'},'webhookTimestamp':$ms}"},
    {"meta", "page", "$hex",
     "{'object':'$type','entry':[{'id':'1','time':$seconds,'changes':[{'field':'leadgen',"
     "'value':{'leadgen_id':'$number','page_id':'1','form_id':'1','created_time':$seconds}}]}]}"},
    {"mux", "video.asset.ready", "$uuid",
     "{'type':'$type','id':'$id','created_at':'$time','object':{'type':'asset','id':'$hex'},"
     "'data':{'id':'$hex','status':'ready','duration':12.5}}"},
    {"paddle", "transaction.completed", "evt_$hex",
     "{'event_id':'$id','event_type':'$type','occurred_at':'$time','notification_id':'ntf_$hex',"
     "'data':{'id':'txn_$hex','status':'completed','currency_code':'USD'}}"},
    {"pagerduty", "incident.triggered", "$hex",
     "{'event':{'id':'$id','event_type':'$type','resource_type':'incident','occurred_at':'$time',"
     "'data':{'type':'incident','number':1,'status':'triggered','title':'A test incident'}}}"},
    {"sendgrid", "delivered", "$hex",
     "[{'email':'visitor@example.com','timestamp':$seconds,'event':'$type','sg_event_id':'$id',"
     "'sg_message_id':'$hex'}]"},
    {"sentry", "issue.created", "$uuid",
     "{'action':'$action','installation':{'uuid':'$id'},'data':{'issue':{'id':'$number',"
     "'title':'A test error'}},'actor':{'type':'application','id':'sentry','name':'Sentry'}}"},
    {"shopify", "orders/create", "$uuid",
     "{'id':$number,'email':'visitor@example.com','created_at':'$time','currency':'USD',"
     "'total_price':'19.99','line_items':[{'title':'A test product','quantity':1}],'test':true}"},
    {"slack", "app_mention", "Ev$hex",
     "{'type':'event_callback','team_id':'T00000000','event_id':'$id','event_time':$seconds,"
     "'event':{'type':'$type','user':'U00000000','channel':'C00000000','text':'A test message'}}"},
    {"slack", "url_verification", "$hex", "{'type':'$type','challenge':'$hex'}"},
    {"square", "payment.created", "$uuid",
     "{'merchant_id':'example','type':'$type','event_id':'$id','created_at':'$time','data':{"
     "'type':'payment','id':'$hex','object':{'payment':{'id':'$hex','status':'APPROVED'}}}}"},
    {"@(standard-webhooks|svix)", "user.created", "msg_$hex",
     "{'type':'$type','timestamp':'$time','data':{'id':'$uuid','email':'visitor@example.com'}}"},
    {"stripe", "payment_intent.succeeded", "evt_$hex",
     "{'id':'$id','object':'event','type':'$type','created':$seconds,'livemode':false,'data':{"
     "'object':{'id':'pi_$hex','object':'payment_intent','amount':1999,'currency':'usd'}}}"},
    {"tailscale", "test", "$hex",
     "[{'timestamp':'$time','version':1,'type':'$type','tailnet':'example.com',"
     "'message':'Test delivery $id','data':null}]"},
    {"token", "", "$uuid", "{'message':'Test delivery $id'}"},
    {"twilio", "received", "SM$hex",
     "MessageSid=$id&AccountSid=AC0&SmsStatus=$type&From=%2B15005550006&To=%2B15005550001&"
     "Body=A+test+message&NumMedia=0"},
    {"twitch", "stream.online", "$uuid",
     "{'subscription':{'id':'$uuid','type':'$type','version':'1','status':'enabled'},'event':{"
     "'id':'$number','broadcaster_user_login':'test','type':'live','started_at':'$time'}}"},
    {"typeform", "form_response", "$hex",
     "{'event_id':'$id','event_type':'$type','form_response':{'form_id':'example','token':'$hex',"
     "'submitted_at':'$time','answers':[{'type':'email','email':'visitor@example.com'}]}}"},
    {"woocommerce", "order.created", "$hex",
     "{'id':$number,'status':'processing','currency':'USD','date_created':'$time','total':'19.99',"
     "'billing':{'email':'visitor@example.com'},'line_items':[{'name':'A test product'}]}"},
    {"xero", "", "$uuid",
     "{'events':[{'resourceId':'$id','eventDateUtc':'$time','eventType':'UPDATE',"
     "'eventCategory':'INVOICE','tenantId':'$uuid'}],'firstEventSequence':1,"
     "'lastEventSequence':1,'entropy':'$hex'}"},
    {"zoom", "meeting.started", "$hex",
     "{'event':'$type','event_ts':$ms,'payload':{'account_id':'example','object':{'id':'$number',"
     "'uuid':'$hex','topic':'A test meeting','start_time':'$time'}}}"},
    {"zoom", "endpoint.url_validation", "$hex",
     "{'event':'$type','event_ts':$ms,'payload':{'plainToken':'$hex'}}"},
    {0},
};
